"""`watchfloor doctor`: check a site and say what to fix."""

from dataclasses import asdict
from itertools import chain, starmap

import click

from console.cli.options import Choices, json_option, print_json, print_text, site_and_model_options


@click.command("doctor")
@json_option
@site_and_model_options
def command(choices: Choices, as_json: bool) -> int:
    """Check the site, its robots, its models and the microphone, and say what to fix. Nothing moves."""
    from console.cli.site_checks import Finding, check_site, check_voice

    problems, home, site = 0, choices.home(), choices.load()
    for finding in chain(check_site(home, site), starmap(Finding, check_voice(site))):
        problems += finding.verdict == "problem"
        verdict = finding.verdict.upper() if finding.verdict == "problem" else finding.verdict
        print_json(asdict(finding)) if as_json else print_text(f"{verdict:<8}{finding.subject}: {finding.text}")
    return int(problems > 0)
