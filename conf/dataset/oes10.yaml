_target_: mtp_study.data.published.load_published
name: oes10
