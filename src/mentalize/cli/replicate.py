"""`mentalize replicate`."""

from pathlib import Path
from typing import Annotated

import typer

from mentalize.cli.output import Json, print_json, print_table

app = typer.Typer(help="Reproduce a published result.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def food_trucks(
    data: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="A folder with the authors' files; else they are fetched."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Fit BToM and its lesions to people's ratings (Baker, Saxe & Tenenbaum 2011)."""
    from mentalize.studies.food_trucks import load_ratings, replicate

    result = replicate(load_ratings(data))
    if json:
        print_json(result.to_dict())
        return
    print_table(
        "Correlation with people's mean ratings, at each model's best parameters",
        ["model", "trials", "β", "ν", "desire r", "published", "belief r", "published"],
        [
            (
                *(fit.model, fit.trials, f"{fit.rationality:g}", f"{fit.miss:g}"),
                *map(_figure, (fit.desire_r, fit.published_desire_r)),
                *map(_figure, (fit.belief_r, fit.published_belief_r)),
            )
            for fit in result.fits
        ],
    )
    print_table(
        "btom-grid by kind of trial, with the variance among raters",
        ["kind", "trials", "desire r", "variance", "belief r", "variance"],
        [
            (
                *(part.name, part.trials),
                *map(_figure, (part.desire_r, part.desire_variance)),
                *map(_figure, (part.belief_r, part.belief_variance)),
            )
            for part in result.subsets
        ],
    )
    trucks = list(result.subsets[0].people_desires)
    print_table(
        "Mean desire from 1 to 7: people / btom-grid",
        ["kind", *trucks],
        [
            (
                part.name,
                *(f"{part.people_desires[t]:.1f} / {part.model_desires[t]:.1f}" for t in trucks),
            )
            for part in result.subsets
        ],
    )


def _figure(value: float | None) -> str:
    return "" if value is None else f"{value:.3f}"
