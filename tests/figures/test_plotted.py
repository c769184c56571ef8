"""What each figure plots is what its table holds."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection, PolyCollection, QuadMesh
from matplotlib.colors import same_color, to_hex
from matplotlib.contour import ContourSet
from matplotlib.patches import Circle
from numpy.testing import assert_allclose
from planted_tables import Planted

CUES = {"dsprites": ["color", "scale", "shape"], "utkface": ["gender", "age"]}


@pytest.fixture
def planted(monkeypatch):
    # Where the panels go has its own tests, and takes most of the time.
    monkeypatch.setattr("wcst.figures.sheet.Sheet._place_panels", lambda *_: None)
    return Planted(CUES, architectures=("vit", "ffnet"), pairings=3, points=4)


def drawn(planted, name, arguments=None):
    """The figure, and its tables' rows for the second data set, whose panels come last."""
    arguments = arguments or getattr(planted, name)()
    figure = planted.draw(name, arguments)
    tables = [table for table in arguments.values() if isinstance(table, pd.DataFrame)]
    return figure, *(where(table, dataset="utkface") if "dataset" in table else table for table in tables)


def where(table, **values):
    rows = table[(table[list(values)] == pd.Series(values)).all(axis=1)]
    assert len(rows)
    return rows


def panel(figure, title, ylabel=None):
    return [ax for ax in figure.axes if title in ax.get_title() and ylabel in (None, ax.get_ylabel())][-1]


def names(axis):
    return [text.get_text() for text in axis.get_majorticklabels()]


def legend(figure):
    return {
        text.get_text(): mark
        for entry in figure.legends
        for text, mark in zip(entry.get_texts(), entry.legend_handles, strict=True)
    }


def words(figure):
    return " ".join(" ".join(text.get_text() for text in figure.texts).split())


def lines(figure, ax, name):
    """Those in the colour that the legend gives a name."""
    return [line for line in ax.lines if same_color(line.get_color(), legend(figure)[name].get_color())]


def marked(figure, ax, name):
    """The points of the lines that look like an entry of the legend."""
    mark = legend(figure)[name]
    look = (mark.get_marker(), mark.get_linestyle())
    found = [line for line in lines(figure, ax, name) if (line.get_marker(), line.get_linestyle()) == look]
    return np.concatenate([line.get_xydata() for line in found])


def band(figure, ax, name):
    """Its lower and upper edge at each x."""
    color = to_hex(legend(figure)[name].get_color())
    (found,) = (
        c for c in ax.collections if isinstance(c, PolyCollection) and to_hex(c.get_facecolor()) == color
    )
    return pd.DataFrame(found.get_paths()[0].vertices).groupby(0)[1].agg(["min", "max"])


def check_lines(figure, ax, rows, along, thick=()):
    for measure, part in rows.groupby("measure"):
        (line,), values = lines(figure, ax, measure), part.groupby(along)["accuracy"]
        assert_allclose(line.get_xydata(), values.mean().reset_index())
        assert (line.get_linewidth() > 1.5) == (measure in thick)
        if values.count().min() > 1:
            assert_allclose(band(figure, ax, measure), values.agg(["min", "max"]))


def bar_at(ax, place, color=None):
    bars = [bar for bar in ax.patches if abs(bar.get_center()[1] - place) < 0.5]
    (bar,) = (bar for bar in bars if color is None or same_color(bar.get_facecolor(), color))
    return bar


def check_bar(ax, bar, seeds):
    middle, half = bar.get_center()[1], bar.get_height() / 2
    assert bar.get_width() == pytest.approx(seeds.mean())
    (whisker,) = (line for line in ax.lines if abs(np.nanmean(line.get_ydata()) - middle) < 1e-6)
    ends = np.nanmin(whisker.get_xdata()), np.nanmax(whisker.get_xdata())
    assert_allclose(ends, seeds.mean() + np.array([-1, 1]) * seeds.std(ddof=1))
    dots = np.concatenate([c.get_offsets() for c in ax.collections if isinstance(c, PathCollection)])
    assert_allclose(np.sort(dots[abs(dots[:, 1] - middle) < half, 0]), np.sort(seeds))


def check_contours(ax, rows, column):
    (contours,) = ax.findobj(ContourSet)
    levels, heights = contours.levels, np.log10(rows[column].clip(lower=1e-3))
    assert (contours.zmin, contours.zmax) == pytest.approx((heights.min(), min(heights.max(), 3.25)))
    for x, y, height in zip(rows["x"], rows["y"], heights, strict=True):
        # A corner of the grid belongs to the one filled region that holds its height.
        if x in (rows["x"].min(), rows["x"].max()) and y in (rows["y"].min(), rows["y"].max()):
            region = contours.get_paths()[np.searchsorted(levels, height)]
            assert np.isclose(region.vertices, (x, y)).all(axis=1).any()


def test_preference_has_each_measures_mean_deviation_and_seeds_and_chance(planted):
    arguments = planted.preference()
    other = arguments["table"].assign(cue_set="without_dominant", accuracy=0.1)
    figure, table, _ = drawn(planted, "preference", arguments | {"table": pd.concat([planted.runs, other])})
    assert len(figure.axes) == 4
    for architecture, title in (("ffnet", "FFnet"), ("vit", "ViT")):
        ax, runs = panel(figure, title), where(table, architecture=architecture, cue_set="all")
        assert names(panel(figure, "ViT").yaxis) == ["diagonal", "gender", "age"]
        for place, measure in enumerate(["diagonal", "gender", "age"]):
            bar = bar_at(ax, place, planted.style().color("utkface", measure))
            check_bar(ax, bar, where(runs, measure=measure)["accuracy"])
        assert_allclose(marked(figure, ax, "chance")[:, 0], 1 / 4)


def test_decodability_has_a_panel_for_each_stage_and_the_correlation(planted):
    arguments = planted.decodability()
    arguments["summary"]["rank_correlation"] = np.where(
        arguments["summary"]["dataset"] == "utkface", -0.37, 1
    )
    figure, table, _ = drawn(planted, "decodability", arguments)
    for stage, rows in table.groupby("stage"):
        ax = panel(figure, stage)
        for place, cue in enumerate(names(panel(figure, "before").yaxis)):
            check_bar(ax, bar_at(ax, place), where(rows, cue=cue)["accuracy"])
    assert "the last: -0.37" in words(figure)


def test_the_leak_has_each_seed_at_its_share_and_the_bound_from_the_clean_mean(planted):
    figure, table, _ = drawn(planted, "leak")
    ax = panel(figure, "UTKFace")
    assert_allclose(marked(figure, ax, "a seed"), table[["share", "accuracy"]])
    clean = where(table, test="clean")["accuracy"].mean()
    assert_allclose(marked(figure, ax, "expected if all leaked are right"), [[0, clean], [1, 1]])
    assert_allclose(marked(figure, ax, "98%")[:, 1], 0.98)


def test_a_data_set_without_a_leak_is_named_and_gets_no_panel(planted):
    arguments = planted.leak()
    arguments["summary"].loc[0, "share"] = 0
    figure = planted.draw("leak", arguments)
    assert len(figure.axes) == 1 and "Too few copies for a leak: dSprites." in words(figure)


def test_learning_curves_are_means_in_a_band_from_the_lowest_seed_to_the_highest(planted):
    figure, table = drawn(planted, "learning_curves")
    check_lines(figure, panel(figure, "FFnet"), where(table, architecture="ffnet"), "epoch")


def test_a_learning_curve_ends_at_the_mean_of_all_seeds_though_some_trained_for_longer(planted):
    table = planted.learning_curves()["table"]
    table.loc[table["seed"] == 1, "epoch"] *= 4
    figure, table = drawn(planted, "learning_curves", {"table": table})
    last = where(table, architecture="ffnet", measure="age").sort_values("epoch").groupby("seed").last()
    (line,) = lines(figure, panel(figure, "FFnet"), "age")
    assert_allclose(line.get_xydata()[-1], [100, last["accuracy"].mean()])


def test_a_whisker_does_not_reach_past_100_percent(planted):
    arguments = planted.preference()
    arguments["table"]["accuracy"] = np.where(arguments["table"]["seed"] == 0, 0.4, 1)
    ax = panel(planted.draw("preference", arguments), "FFnet")
    assert max(np.nanmax(line.get_xdata()) for line in ax.lines) == 1


@pytest.mark.parametrize("shares", [(0, 0.1, 0.5), (0, 0.005, 0.01, 0.5)])
def test_counterexamples_stand_at_their_shares_and_unequal_steps_are_unequally_long(planted, shares):
    figure, table, _ = drawn(planted, "counterexamples", planted.counterexamples(shares))
    ax = figure.axes[-1]
    check_lines(figure, ax, table, "share", thick=["age"])
    steps = np.diff(ax.transData.transform([(share, 0) for share in shares])[:, 0])
    assert steps[-1] > 3 * steps[-2] and steps.min() > 0.08 * steps.sum()
    assert names(ax.xaxis)[-1] == "50%\n1,750" and list(ax.get_xticks()) == list(shares)


def test_each_pairing_is_a_dot_at_the_favourites_lead_with_a_line_over_its_seeds(planted):
    arguments = planted.pairing()
    arguments["table"].loc[arguments["table"]["measure"] == "age", "accuracy"] += 0.2
    figure, table, _ = drawn(planted, "pairing", arguments)
    ax = panel(figure, "UTKFace: age")
    assert names(ax.yaxis) == ["ViT", "FFnet"]
    for row, architecture in enumerate(["vit", "ffnet"]):
        scores = where(table, architecture=architecture).pivot(
            index=["pairing", "seed"], columns="measure", values="accuracy"
        )
        leads = (100 * (scores["age"] - scores["gender"])).groupby("pairing")
        assert_allclose(ax.lines[row].get_xdata(), leads.mean())
        assert_allclose(np.round(ax.lines[row].get_ydata()), row)
        assert_allclose(np.array(ax.collections[row].get_segments())[..., 0], leads.agg(["min", "max"]))


def test_balance_has_each_cues_opportunity_in_training_and_its_mean_accuracy(planted):
    figure, summary, runs = drawn(planted, "balance")
    left, right = panel(figure, "Opportunity"), panel(figure, "Choice")
    assert names(left.yaxis) == ["gender", "age"]
    for place, cue in enumerate(["gender", "age"]):
        diagonal = where(summary, part="diagonal", factor=cue)["nmi"].item()
        assert bar_at(left, place).get_width() == pytest.approx(diagonal)
        by_model = where(runs, measure=cue).groupby("architecture")["accuracy"].mean()
        assert bar_at(right, place).get_width() == pytest.approx(by_model.mean())
        assert_allclose([line.get_xdata()[place] for line in right.lines], by_model)


def test_heat_maps_hold_each_score_at_its_row_and_column_and_none_of_a_factor_with_itself(planted):
    figure, table = drawn(planted, "balance_factors")
    against, pairs = panel(figure, "against the label"), panel(figure, "each pair")
    firsts = {"gender, as it comes": "gender", "diagonal: all": "label"}
    scores = table.set_index(["first", "second", "against"])["adjusted"]
    for ax in (against, pairs):
        rows, columns, expected = names(against.yaxis), names(ax.xaxis), []
        assert set(rows) == set(table["second"])
        for row, column in ((row, column) for row in rows for column in columns):
            if ax is pairs:
                keys = [(row, column, "pair"), (column, row, "pair")]
            else:
                keys = [(firsts.get(column), row, "label"), (column.removeprefix("class "), row, "class")]
            expected.append(next((scores[key] for key in keys if key in scores.index), np.nan))
        (mesh,) = ax.findobj(QuadMesh)
        assert_allclose(mesh.get_array().filled(np.nan).ravel(), expected)
        assert [text.get_text() for text in ax.texts] == [f"{v:.2f}" for v in expected if not np.isnan(v)]
        assert mesh.get_clim() == (0, 1) and np.isnan(expected).sum() < len(expected) / 4


def test_a_column_keeps_the_strongest_factors_and_says_so(planted):
    table = where(planted.balance_factors()["table"], dataset="utkface")
    figure = planted.draw("balance_factors", {"table": table}, width=3.3)
    strongest = where(table, against="label").groupby("second")["adjusted"].max().nlargest(8)
    assert names(figure.axes[0].yaxis) == strongest.index.tolist() and "8 strongest of 13" in words(figure)


def test_basins_have_both_readings_and_each_repeats_edge(planted):
    figure, table, summary = drawn(planted, "basin")
    for cue, edge in (("gender", "an edge further off"), ("age", "a basin's edge")):
        entry, end = (
            panel(figure, f"from {cue}", f"accuracy\n{when}") for when in ("on entry", "at the end")
        )
        check_lines(figure, entry, where(table, cue=cue, reading="entry"), "radius", thick=[cue])
        check_lines(figure, end, where(table, cue=cue, reading="end"), "radius", thick=[cue])
        assert_allclose(marked(figure, entry, edge)[:, 0], where(summary, cue=cue)["size"])


def test_a_basins_line_is_the_mean_of_all_repeats_though_later_ones_tried_other_distances(planted):
    table, summary = (where(rows, dataset="utkface", cue="age") for rows in planted.basin().values())
    first = where(table, reading="entry", repeat=0).assign(bisected=False)
    radii = np.unique(first["radius"])
    later = pd.concat(
        where(first, radius=0).assign(repeat=1, radius=radius, accuracy=accuracy, bisected=bisected)
        for radius, accuracy, bisected in ((0, 1.0, False), (100, 0.5, True), (200, 0.5, False))
    )
    figure = planted.draw("basin", {"table": pd.concat([first, later]), "summary": summary})
    (line,) = lines(figure, figure.axes[0], "age")
    of_later = np.maximum(1 - radii / 200, 0.5)
    assert_allclose(line.get_xdata(), radii)
    assert_allclose(line.get_ydata(), (where(first, measure="age")["accuracy"] + of_later) / 2)


def test_no_line_crosses_a_distance_at_which_every_run_diverged(planted):
    table, summary = (where(rows, dataset="utkface", cue="age") for rows in planted.basin().values())
    table, radii = where(table, reading="entry").copy(), sorted(table["radius"].unique())
    table.loc[table["radius"] == radii[2], ["accuracy", "diverged"]] = np.nan, True
    figure = planted.draw("basin", {"table": table, "summary": summary})
    pieces = [line.get_xdata().tolist() for line in lines(figure, figure.axes[0], "age")]
    assert pieces == [radii[:2], radii[3:]]
    assert_allclose(marked(figure, figure.axes[0], "a run diverged")[:, 0], [radii[2]])


def test_curvature_has_the_mean_over_repeats_its_standard_error_and_overflows(planted):
    arguments = planted.curvature()
    arguments["table"].loc[arguments["table"].index[-1], "curvature"] = np.inf
    figure, table, *_ = drawn(planted, "curvature", arguments)
    ax = panel(figure, "UTKFace")
    each = where(table, cue="gender").pivot(index="radius", columns="repeat", values="curvature")
    (mean,) = lines(figure, ax, "gender")
    assert_allclose(mean.get_xydata(), each.mean(axis=1).reset_index())
    # The standard error of two values reaches from one to the other.
    assert_allclose(band(figure, ax, "gender"), each.agg(["min", "max"], axis=1))
    mean, overflow = lines(figure, ax, "age")
    assert np.isnan(mean.get_ydata()[-1]) and overflow.get_xdata() == pytest.approx([300])
    assert overflow.get_marker() == legend(figure)["overflow"].get_marker()


def test_a_single_repeats_curvature_has_its_own_standard_error(planted):
    planted.repeats = 1
    figure, table, *_ = drawn(planted, "curvature")
    edges = band(figure, panel(figure, "UTKFace"), "age")
    assert_allclose((edges["max"] - edges["min"]) / 2, where(table, cue="age")["standard_error"])


def test_surfaces_are_the_first_repeats_under_the_mean_flat_radius(planted):
    figure, table, summary = drawn(planted, "surface")
    for cue in CUES["utkface"]:
        ax, radii, rows = (
            panel(figure, cue),
            where(summary, cue=cue)["flat_radius"],
            where(table, cue=cue, repeat=0),
        )
        check_contours(ax, rows, "loss")
        assert ax.findobj(Circle)[0].radius == radii.mean()
        assert ax.get_title().endswith(f"{radii.mean():.2f} ± {radii.std():.2f}")


def test_a_flat_radius_beyond_the_search_is_not_shown_as_a_number(planted):
    table, summary = (where(rows, dataset="utkface", cue="age") for rows in planted.surface().values())
    figure = planted.draw("surface", {"table": table, "summary": summary.assign(flat_radius=[1, np.inf])})
    assert figure.axes[0].get_title() == "age\noff the scale"


def test_a_path_has_its_accuracies_control_losses_planes_and_shifts(planted):
    figure, table, summary, planes, control = drawn(planted, "path")
    scores, same, loss, *maps = figure.axes[-7:-1]
    check_lines(figure, scores, table, "t", thick=["gender", "age"])
    check_lines(figure, same, control, "t", thick=["gender"])
    assert_allclose(marked(figure, scores, "a repeat's shift")[::2, 0], summary["shift_t"])
    points = where(table, measure="age")
    assert_allclose(marked(figure, loss, "loss on the curve"), points[["t", "loss"]])
    assert_allclose(marked(figure, loss, "loss on the straight line"), points[["t", "line_loss"]])
    curve = where(points, repeat=0)[["x", "y"]].to_numpy()
    for ax, (role, name) in zip(
        maps, {"diagonal": "diagonal", "preferred": "gender", "averted": "age"}.items(), strict=True
    ):
        assert ax.get_title() == f"{name} loss"
        check_contours(ax, where(planes, repeat=0), f"{role}_loss")
        assert_allclose(marked(figure, ax, "first curve"), curve)
        assert_allclose(marked(figure, ax, "its control point"), [[15, 20]])
        assert_allclose([marked(figure, ax, cue)[0] for cue in ("gender", "age")], curve[[0, -1]])
        assert marked(figure, ax, "its shift")[0, 0] == pytest.approx(30 * summary["shift_t"].iloc[0])


def test_complexity_has_each_repeats_size_and_description_length_in_its_cues_row(planted):
    arguments = planted.complexity()
    arguments["description"] = arguments["description"].sort_values("nats")
    figure, _, summary, description = drawn(planted, "complexity", arguments)
    size, length = figure.axes[-2:]
    assert names(size.yaxis) == CUES["utkface"]
    for row, (cue, marker) in enumerate({"gender": "o", "age": ">"}.items()):
        dots, lengths = size.lines[row], length.lines[row]
        assert dots.get_marker() == marker and len(set(dots.get_ydata())) == 2
        assert_allclose(np.round([dots.get_ydata(), lengths.get_ydata()]), row)
        assert_allclose(dots.get_xdata(), where(summary, cue=cue)["parameters"])
        assert_allclose(lengths.get_xdata(), where(description, cue=cue).groupby("repeat")["nats"].last())
    assert "The paper has 1.2K for color, 4.6K for scale and 17.6K for shape." in words(figure)


def test_pulls_have_each_cues_opportunity_interval_and_verdict(planted):
    figure, cues = drawn(planted, "pulls")
    left, right = figure.axes
    assert names(left.yaxis) == cues["cue"].tolist()
    for place, cue in enumerate(cues.itertuples()):
        assert bar_at(left, place).get_width() == cue.opportunity
        assert_allclose(marked(figure, right, cue.verdict), [[cue.pull, place]])
        assert_allclose(right.collections[place].get_segments(), [[(cue.low, place), (cue.high, place)]])
    assert (right.patches[0].get_x(), right.patches[0].get_width()) == pytest.approx((0.05, 0.05))


def test_remedies_that_were_tried_have_their_worst_group_interval_and_accuracy(planted):
    figure, table = drawn(planted, "remedies")
    (ax,), tried = figure.axes, table.dropna()
    assert names(ax.yaxis) == ["none", "refitting the last layer (chosen)", "group DRO"]
    for name, column in (("worst group", "worst_group"), ("all unedited test rows", "accuracy")):
        assert_allclose(marked(figure, ax, name).T, [tried[column], range(3)])
    assert_allclose(np.array(ax.collections[0].get_segments())[..., 0], tried[["low", "high"]])


def middle(image):
    left, right, bottom, top = image.get_extent()
    return (left + right) / 2, (bottom + top) / 2


def test_each_sample_is_in_its_cell_and_the_diagonal_is_framed(planted):
    figure, table = drawn(planted, "samples")
    (ax,) = figure.axes
    assert len(ax.images) == len(table) == len({middle(image) for image in ax.images})
    for image in ax.images:
        column, row = np.round(middle(image))
        assert image.get_array()[0, 0, 0] == 30 * (3 * row + column)
    assert names(ax.yaxis) == CUES["dsprites"] == names(ax.xaxis)[::-1]
    assert_allclose([frame.get_center() for frame in ax.patches], [(0, 0), (1, 1), (2, 2)], atol=1e-9)


def test_each_slice_is_beside_its_opposite_end_and_just_the_mistakes_are_framed(planted):
    figure, _ = drawn(planted, "slices")
    for ax, shade, wrong in zip(figure.axes, (100, 140, 200, 240), ([1], [], [2], []), strict=True):
        assert [image.get_array()[0, 0, 0] for image in ax.images] == list(range(shade, shade + 6))
        assert_allclose([frame.get_center() for frame in ax.patches], [middle(ax.images[n]) for n in wrong])


def titles_and_legends(figure):
    rows = {name for ax in figure.axes for name in names(ax.yaxis)}
    return " ".join(" ".join([*(ax.get_title() for ax in figure.axes), *rows, *legend(figure)]).split())


@pytest.mark.parametrize(
    "name", ["preference", "learning_curves", "balance", "counterexamples", "pairing", "leak"]
)
def test_a_run_that_has_not_learned_is_left_out_and_counted_beside_its_panel(planted, name):
    planted.cues, planted.seeds = {"utkface": CUES["utkface"]}, 5
    arguments = getattr(planted, name)()
    runs = arguments["preference" if name == "balance" else "table"]
    runs["learned"] = (runs["seed"] != 1) | (runs["architecture"] == "ffnet")
    runs.loc[~runs["learned"] & (runs.get("measure") != "age"), "accuracy"] = 70.0
    figure = planted.draw(name, arguments, footnote=False)
    assert titles_and_legends(figure).count("1 of 5 left out") == 1
    assert "decides nothing" not in titles_and_legends(figure) and "has not learned" in words(figure)
    upright, most = name in ("learning_curves", "counterexamples", "leak"), 200 if name == "pairing" else 2
    assert all((ax.dataLim.y1 if upright else ax.dataLim.x1) < most for ax in figure.axes)


@pytest.mark.parametrize("name", ["surface", "curvature", "basin", "path", "complexity"])
@pytest.mark.parametrize(
    ("failed", "told"),
    [(1, "1 of 5 left out"), (2, "2 of 5 left out: decides nothing"), (5, "control failed: decides nothing")],
)
def test_a_repeat_that_fails_a_control_is_counted_beside_its_panel(planted, name, failed, told):
    planted.cues, planted.points, planted.repeats = {"utkface": CUES["utkface"]}, 3, 5
    arguments = getattr(planted, name)()
    summary = arguments["summary"]
    fails = (summary["repeat"] >= 5 - failed) & (summary.get("cue", "gender") == "gender")
    summary["failed_control"] = np.where(fails, "the grid is too coarse", "")
    figure = planted.draw(name, arguments, footnote=False)
    assert titles_and_legends(figure).count(told) == 1 and "the grid is too coarse" in words(figure)


def test_the_colours_of_losses_span_the_losses_that_there_are(planted):
    figure, *_ = drawn(planted, "surface")
    assert names(figure.axes[-1].xaxis) == ["0.1", "1", "10", "100"]


def test_controls_that_pass_are_not_mentioned_and_the_footnote_is(planted):
    told = words(planted.draw("preference"))
    assert "Failed control" not in told and "Unlike the paper" in told
