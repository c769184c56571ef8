"""The jobs that explain the preference: solutions, and the measurements around them."""

from collections.abc import Iterator
from typing import Any

from wcst.config.architectures import Architecture
from wcst.errors import InputError
from wcst.plan.job import Job
from wcst.plan.planner import Planner, slug
from wcst.plan.subject import Subject, subjects

_PASSES_IN_A_HESSIAN_PRODUCT = 12


def _repeats(planner: Planner) -> Iterator[tuple[Subject, int]]:
    for subject in subjects(planner, "probes"):
        for repeat in range(planner.config.probes.repeats):
            yield subject, repeat


def _solution(subject: Subject, cue: str, repeat: int) -> Job:
    settings = subject.planner.config.section("solution")
    diagonal, full, test = subject.sizes
    return subject.add(
        "train_solution",
        f"{slug(cue)}/repeat{repeat}",
        repeat,
        {"solution": settings, "cue": cue},
        trained=settings["epochs"] * (diagonal + full),
        scored=2 * (diagonal + full) + test,
        labels={"cue": cue, "repeat": repeat},
    )


def _around_solutions(
    subject: Subject, repeat: int, rule: str, settings: dict[str, Any], shards: int, **amounts: float
) -> Iterator[Job]:
    for cue in subject.cues:
        inputs = {"solution": (_solution(subject, cue, repeat), "weights")}
        labels = {"cue": cue, "repeat": repeat}
        yield from _sharded(subject, rule, f"{slug(cue)}/", repeat, settings, inputs, labels, shards, amounts)


def _sharded(
    subject: Subject,
    rule: str,
    folder: str,
    repeat: int,
    settings: dict[str, Any],
    inputs: dict[str, Any],
    labels: dict[str, Any],
    shards: int,
    amounts: dict[str, float],
) -> Iterator[Job]:
    each: dict[str, Any] = {kind: amount / shards for kind, amount in amounts.items()}
    for index in range(shards):
        name, sharded = f"{folder}repeat{repeat}-{index}", settings | {"shard": [index, shards]}
        origins = {"shard": f"{subject.planner.experiment}.shards"}
        yield subject.add(rule, name, repeat, sharded, inputs, labels=labels, origins=origins, **each)


def plan_solutions(planner: Planner) -> None:
    if planner.config.runs("surface", "curvature", "basin", "path"):
        jobs = [
            _solution(subject, cue, repeat) for subject, repeat in _repeats(planner) for cue in subject.cues
        ]
        planner.summarize("solutions", {"table": planner.collect("solutions", jobs)})


def plan_surface(planner: Planner) -> None:
    surface, jobs = planner.config.surface, list[Job]()
    settings = {"surface": planner.config.section("surface", "points", "span", "pictures")}
    for subject, repeat in _repeats(planner):
        scored = surface.points**2 * (surface.pictures or subject.sizes[0])
        shards = min(surface.shards, surface.points)
        jobs += _around_solutions(subject, repeat, "measure_surface", settings, shards, scored=scored)
    tables = {"table": planner.collect("surface", jobs)}
    summary = planner.summarize("surface", tables, flat_within=surface.flat_within)
    planner.draw("surface", tables | {"summary": summary})


def plan_curvature(planner: Planner) -> None:
    config, jobs, traces = planner.config, list[Job](), list[Job]()
    curvature = config.curvature
    sampling = {"curvature": config.section("curvature", "smallest", "largest", "radii", "pairs", "pictures")}
    probing = {"curvature": config.section("curvature", "hessian_probes", "pictures")}
    for subject, repeat in _repeats(planner):
        pictures = curvature.pictures or sum(subject.sizes[:2])
        scored, shards = (
            curvature.radii * 2 * curvature.pairs * pictures,
            min(curvature.shards, curvature.radii),
        )
        jobs += _around_solutions(subject, repeat, "measure_curvature", sampling, shards, scored=scored)
        scored = _PASSES_IN_A_HESSIAN_PRODUCT * curvature.hessian_probes * pictures
        traces += _around_solutions(subject, repeat, "measure_hessian", probing, 1, scored=scored)
    tables = {"table": planner.collect("curvature", jobs), "hessian": planner.collect("hessian", traces)}
    planner.summarize("curvature", tables)
    planner.draw("curvature", tables)


def plan_basin(planner: Planner) -> None:
    basin, jobs = planner.config.basin, list[Job]()
    settings = {"basin": planner.config.section("basin", "largest", "radii", "epochs", "batch_size")}
    for subject, repeat in _repeats(planner):
        diagonal, _, test = subject.sizes
        amounts = {
            "trained": basin.radii * basin.epochs * diagonal,
            "scored": basin.radii * (diagonal + test),
        }
        jobs += _around_solutions(
            subject, repeat, "measure_basin", settings, min(basin.shards, basin.radii), **amounts
        )
    planner.present("basin", jobs)


def plan_path(planner: Planner) -> None:
    config, walks, planes = planner.config, list[Job](), list[Job]()
    path = config.path
    for subject, repeat in _repeats(planner):
        (diagonal, full, test), named = subject.sizes, config.datasets[subject.dataset].path
        ends, name, labels = named or subject.cues, f"repeat{repeat}", {"repeat": repeat}
        inputs = {"solution": [(_solution(subject, cue, repeat), "weights") for cue in ends]}
        if not named:
            inputs["reference"] = [(subject.run(seed), "table") for seed in range(config.probes.repeats)]
        settings = {"path": config.section("path", "epochs", "batch_size"), "ends": ends}
        trained, origins = path.epochs * diagonal, {"ends": f"datasets.{subject.dataset}.path"}
        job = subject.add("train_curve", name, repeat, settings, inputs, trained=trained, origins=origins)

        curve, scored = {"curve": (job, "curve")}, path.points * (4 * diagonal + 2 * full + test)
        settings = {"path": config.section("path", "points")}
        walks.append(subject.add("measure_path", name, repeat, settings, curve, scored=scored, labels=labels))
        settings, shards = (
            {"path": config.section("path", "plane_points")},
            min(path.shards, path.plane_points),
        )
        amounts = {"scored": 2.5 * path.plane_points**2 * (diagonal + full)}
        planes += _sharded(subject, "measure_plane", "", repeat, settings, curve, labels, shards, amounts)
    table = planner.collect("path", walks)
    summary = planner.summarize("path", {"table": table})
    planner.draw(
        "path", {"table": table, "summary": summary, "planes": planner.collect("path_planes", planes)}
    )


def plan_complexity(planner: Planner) -> None:
    config, jobs, runs = planner.config, list[Job](), list[Job]()
    architecture, complexity = config.architectures[config.probes.architecture], config.complexity
    narrowed = [architecture.build_options(_narrowed(architecture, width)) for width in complexity.widths]
    for subject, repeat in _repeats(planner):
        runs.append(subject.run(repeat))
        trained = len(narrowed) * complexity.epochs * subject.sizes[1]
        for cue in subject.cues:
            settings = {"complexity": config.section("complexity"), "cue": cue, "narrowed": narrowed}
            name, labels = f"{slug(cue)}/repeat{repeat}", {"cue": cue, "repeat": repeat}
            jobs.append(
                subject.add("measure_complexity", name, repeat, settings, trained=trained, labels=labels)
            )
    tables = {
        "table": planner.collect("complexity", jobs),
        "reference": planner.collect("complexity_reference", runs),
    }
    planner.draw("complexity", {"summary": planner.summarize("complexity", tables)})


def _narrowed(architecture: Architecture, width: int) -> dict[str, Any]:
    options, share = architecture.options, width / 16
    if architecture.model == "ffnet":
        return {"hidden": [max(1, round(units * share)) for units in options["hidden"]]}
    if architecture.model == "vit":
        a_head = max(1, round(options["width"] * share / options["heads"]))
        return options | {"width": a_head * options["heads"], "mlp": max(1, round(options["mlp"] * share))}
    if "width" not in options:
        raise InputError(
            f"probes.architecture: `complexity` narrows a model, and {architecture.model} has no `width` "
            "among its options. Give it one, or leave `complexity` out of run.experiments."
        )
    return options | {"width": width}
