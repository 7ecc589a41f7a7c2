defaults:
  - _self_
  - dataset: digits
  - learner: tree
  - searcher: auto
  - protocol: nested
  - tune: none
  - override hydra/job_logging: disabled
  - override hydra/hydra_logging: disabled

metric: null  # auroc for classes, else rrmse; mae for the numeric built-in sets
seed: 0
ensemble: 1  # partitions to average
time_budget: null  # seconds for the whole study
final_model: null  # also search and fit on all rows; null leaves it to the protocol
landscape: false  # also score all partitions, or a sample, on the test rows

# Nothing below changes a result.
n_jobs: -1
force: false  # run a finished study again
figures: true
notice: null  # printed before a sweep's first job
tracking:
  uri: null  # mlruns/mlflow.db
  experiment: mtp-study
cache:
  enabled: true
  size_mb: 1024
cluster:
  scheduler: null  # a Dask scheduler's address

hydra:
  job:
    chdir: false
  run:
    dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  sweep:
    dir: multirun/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
  help:
    app_name: mtp-study
    header: |
      mtp-study finds which targets to predict together, and says whether that helps.

        mtp-study                        a study on a built-in set
        mtp-study dataset=file dataset.path=plant.csv 'dataset.targets=[yield,purity]'
        mtp-study -m dataset=emotions,flags searcher=global,local,ga

        mtp-study predict RUN_ID new.csv --out predictions.csv
        mtp-study report                 compare the tracked runs
        mtp-study ui                     MLflow's UI on this folder's runs
        mtp-study reproduce RUN_ID       run a study again, and compare
        mtp-study sync                   log results that tracking missed
        mtp-study datasets               list the data sets
