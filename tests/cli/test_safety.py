"""Passwords, overrides as typed, and what a stored config may call."""

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from mtp_study.cli.overrides import prepare
from mtp_study.cli.trust import refuse_foreign
from mtp_study.errors import InputError
from mtp_study.tracking.secrets import redact
from tests.studies import CONF


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://me:{}@127.0.0.1/db",
        "http://me:p@{}@127.0.0.1:5000",
        "postgresql://127.0.0.1/db?user=me&password={}",
        "http://127.0.0.1/?access_token={}&x=1",
    ],
)
def test_a_password_is_hidden_but_still_arrives(address, monkeypatch):
    monkeypatch.setattr("os.environ", {})
    address = address.format("hunter2")
    assert "hunter2" not in redact(f"cannot reach {address} today")
    override = prepare(f"tracking.uri={address}")
    assert "hunter2" not in override
    value = OverridesParser.create().parse_override(override).value()
    assert OmegaConf.create({"uri": value}).uri == address


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("[größe,yield (%),a b]", ["größe", "yield (%)", "a b"]),
        ('[yield (%), "cost [€], net"]', ["yield (%)", "cost [€], net"]),
        ("my data (2).csv", "my data (2).csv"),
        ("[Swainson's Thrush,b]", ["Swainson's Thrush", "b"]),
        ("[[a,é],[c]]", [["a", "é"], ["c"]]),
    ],
)
def test_names_need_no_quotes_of_hydras(typed, meant):
    assert OverridesParser.create().parse_override(prepare(f"key={typed}")).value() == meant


@pytest.mark.parametrize(
    "target",
    ["builtins.print", "sklearn.utils.fixes.np.zeros", "mtp_study.search.journal.Path", ["x"]],
)
def test_a_stored_config_calls_nothing_foreign(target):
    with pytest.raises(InputError, match="--allow"):
        refuse_foreign({"learner": {"parts": [{"_target_": target}]}}, [])


def test_shipped_configs_and_allowed_packages_are_trusted():
    groups = ("dataset", "learner", "searcher", "protocol", "tune")
    paths = [path for group in groups for path in CONF.glob(f"{group}/*.yaml")]
    refuse_foreign([OmegaConf.to_container(OmegaConf.load(path)) for path in paths], [])
    refuse_foreign({"_target_": "lightgbm.LGBMRegressor"}, ["lightgbm"])
    with pytest.raises(InputError, match="interpolation"):
        refuse_foreign({"seed": "${oc.env:HOME}"}, [])
