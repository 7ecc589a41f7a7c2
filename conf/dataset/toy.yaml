_target_: mtp_study.data.embedded.load_toy
