# The learner keeps its settings.
