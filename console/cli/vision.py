"""`watchfloor vision`: the models that read pictures."""

import click

from console.cli.options import Choices, print_text, site_options


@click.group("vision")
def command() -> None:
    """Fetch the models that read camera pictures."""


@command.command("fetch-model")
@site_options
def fetch_model(choices: Choices) -> None:
    """Download the site's detector and its other vision models, and try each."""
    from backends.vision.detection import VisionUnavailable
    from robots.perception.models import wanted_models

    models, failures = list(wanted_models(choices.load())), []
    if not models:
        print_text("This site uses no vision model.")
    for model in models:
        try:
            model.fetch()
            print_text(f"{model.subject}: {model.try_out()}")
        except VisionUnavailable as unavailable:
            failures.append(f"{model.subject}: {unavailable}")
    if failures:
        raise click.ClickException(" ".join(failures))
