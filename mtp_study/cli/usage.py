"""`mtp-study --help`, at once. Hydra's own takes a second, and is shown beside any override."""

from textwrap import fill

import yaml

from mtp_study.configs import CONF


def main(argv: list[str]) -> int:
    text = (CONF / "config.yaml").read_text("utf-8")
    print(yaml.safe_load(text)["hydra"]["help"]["header"])
    print("== Configuration groups ==\nChoose with GROUP=NAME, or +experiment=NAME.\n")
    for group in sorted(CONF.iterdir()):
        if names := sorted(path.stem for path in group.glob("*.yaml")):
            print(
                fill(
                    f"{group.name}: {', '.join(names)}",
                    100,
                    subsequent_indent="  ",
                    break_on_hyphens=False,
                )
            )
    print("\n== Config ==\nOverride anything with KEY=VALUE.\n")
    print(text.partition("\nhydra:")[0])
    print("--cfg job prints the composed config, and --hydra-help Hydra's own flags.")
    return 0
