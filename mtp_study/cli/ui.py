"""`mtp-study ui`: MLflow's UI on this folder's runs, for this machine only."""

import os
import socket
import sys
from argparse import ArgumentParser

from mtp_study.errors import InputError

_HOST = "127.0.0.1"


def main(argv: list[str]) -> int:
    parser = ArgumentParser(prog="mtp-study ui", description="MLflow's UI on this folder's runs.")
    parser.add_argument("--port", type=int, default=5000)
    port = parser.parse_args(argv).port
    try:
        socket.create_server((_HOST, port)).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot use port {port} ({error}). Give another with --port.") from error
    from mtp_study.tracking.store import address_of, open_store
    from mtp_study.tracking.tracker import tidy_local_store
    from mtp_study.tracking.view import page_of

    tidy_local_store()
    experiments = open_store().search_experiments(filter_string="name != 'Default'")
    print("MLflow's UI is starting (Ctrl-C stops it). Open:")
    for each in experiments:
        print(f"  {each.name}: http://{_HOST}:{port}{page_of(each.experiment_id)}", flush=True)
    # The server's background jobs serve other uses of MLflow, and take a gigabyte.
    os.environ.setdefault("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "false")
    os.environ.setdefault("PYTHONWARNINGS", "ignore")
    server = ["server", "--backend-store-uri", address_of(None), "--no-serve-artifacts"]
    server += ["--host", _HOST, "--port", str(port), "--workers", "1"]
    server += ["--uvicorn-opts", "--log-level warning"]
    os.execv(sys.executable, [sys.executable, "-m", "mlflow", *server])
