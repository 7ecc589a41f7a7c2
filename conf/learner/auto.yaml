# Forests, extra trees, boosting, linear and kernel ridge and neighbours, blended by out-of-fold evidence.
_target_: mtp_study.search.portfolio.Portfolio
candidates: null  # or a list of learners, each with its _target_
