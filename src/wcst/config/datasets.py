"""The schema of a data set."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from wcst.config.base import Distinct, Name, Section, Sorted, require_known
from wcst.data.columns import RESERVED
from wcst.data.painting.cues import FULL_STRENGTH, PaintedCue
from wcst.data.splits.settings import predictivities
from wcst.data.users_code import is_reference, module_of
from wcst.errors import InputError, KeyProblem
from wcst.experiments.keys import Count, Several, Share

Checksum = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Pair = Annotated[Distinct[str], Field(min_length=2, max_length=2)]
_BUILT_IN_CUES = {
    "dsprites": ["color", "scale", "shape", "orientation"],
    "utkface": ["ethnicity", "gender", "age"],
}
_AXES = {"dsprites": ["x", "y"]}

ARRAY_ENDINGS = (".h5", ".hdf5", ".hdf", ".npz")
_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".xlsx", ".json", ".jsonl", ".parquet", ".gz")


class Download(Section):
    url: str
    sha256: Checksum
    terms: str = ""


class Cue(Section):
    ordered: bool | None = None
    values: Distinct[str | int | float | bool] | None = None
    edges: Sorted[float] | None = None
    column: str | None = None
    paint: str | None = None
    strength: Annotated[float, Field(ge=0, le=1)] | None = None

    @property
    def rule(self) -> dict[str, Any]:
        """The arguments of its `CueRule`."""
        keys = {"ordered", "values", "edges"}
        return self.model_dump(include=keys | {"paint", "strength"} if self.paint else keys)

    @model_validator(mode="after")
    def _painted_or_stored(self) -> "Cue":
        if self.paint is None:
            if self.strength is not None:
                raise KeyProblem(
                    "strength", "only a painted cue has one. Add `paint`, such as `paint: tint`."
                )
            return self
        try:
            PaintedCue(self.paint)
        except InputError as error:
            raise KeyProblem("paint", str(error)) from None
        for key in ("ordered", "values", "edges", "column"):
            if getattr(self, key) is not None:
                raise KeyProblem(
                    key, "a painted cue has levels, as many as the cue set's `classes`. Remove this."
                )
        if self.strength is None:
            self.strength = FULL_STRENGTH
        return self

    @model_validator(mode="after")
    def _one_way(self) -> "Cue":
        if self.values and self.edges:
            raise KeyProblem(
                "values", "the cue also has `edges`, perhaps from config.yaml. Add `edges: null`."
            )
        if any(isinstance(value, bool) for value in self.values or ()):
            raise KeyProblem(
                "values", "YAML reads yes, no, on, off, true and false as truth values. Quote them."
            )
        return self


class CueSet(Section):
    cues: Annotated[Distinct[str], Field(min_length=2)]
    classes: Several | None = None
    predictivity: dict[str, Share] = Field(default_factory=dict)

    @property
    def unreliable(self) -> dict[str, float]:
        """The predictivities under 1."""
        return {cue: share for cue in self.cues if (share := self.predictivity.get(cue, 1)) < 1}

    @property
    def settings(self) -> dict[str, Any]:
        """Just what a split depends on, so that a predictivity of 1 is the same as none."""
        unreliable = {"predictivity": self.unreliable} if self.unreliable else {}
        return {"cues": self.cues, "classes": self.classes, **unreliable}

    @model_validator(mode="before")
    @classmethod
    def _from_a_list(cls, given: Any) -> Any:
        return {"cues": given} if isinstance(given, list) else given


class DatasetConfig(Section):
    kind: Literal["dsprites", "utkface", "table"] = "table"
    title: str | None = None
    source: str
    sha256: Checksum | None = None
    download: Download | None = None
    cues: dict[str, Cue] = Field(default_factory=dict)
    cue_sets: dict[Name, CueSet | None]
    test_per_cell: Count | None = None
    samples: Pair | None = None
    path: Pair | None = None
    label: str | None = None
    target: str | None = None
    faces: bool = True
    positions: Annotated[Count, Field(le=32)] = 32
    folding: Literal["phase", "quadrant", "none"] = "phase"
    images: str | None = None
    image_column: str | None = None
    group: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    split: str | None = None

    @property
    def form(self) -> str:
        """Its kind or, for the user's own, `table`, `folders` of classes, or `arrays`."""
        if self.kind != "table" or self.images:
            return self.kind
        source = self.download.url if self.source == "download" and self.download else self.source
        return (
            "arrays"
            if source.lower().endswith(ARRAY_ENDINGS)
            else "table"
            if source.lower().endswith(_TABLE_ENDINGS)
            else "folders"
        )

    @property
    def sets(self) -> dict[str, CueSet]:
        """The first is the main one."""
        names = sorted(self.cue_sets, key=lambda name: (name != "all", name))
        return {name: cue_set for name in names if (cue_set := self.cue_sets[name])}

    @property
    def cue_names(self) -> list[str]:
        """In an order that does not depend on the order of the config's keys."""
        return [*self.unpainted, *self.painted]

    @property
    def unpainted(self) -> list[str]:
        """The cues that the data set comes with."""
        in_sets = [cue for cue_set in self.sets.values() for cue in cue_set.cues]
        if self.kind in _BUILT_IN_CUES:
            return [*_BUILT_IN_CUES[self.kind], *self.axes]
        return [cue for cue in dict.fromkeys([*in_sets, *sorted(self.cues)]) if cue not in self.painted]

    @property
    def painted(self) -> list[str]:
        return sorted(name for name, cue in self.cues.items() if cue.paint)

    @property
    def painters_modules(self) -> tuple[str, ...]:
        """Those of the user's own painters."""
        painters = [str(self.cues[cue].paint) for cue in self.painted]
        return tuple(sorted({module_of(painter) for painter in painters if is_reference(painter)}))

    @property
    def axes(self) -> list[str]:
        """Those of a sprite's position that are used as cues. The others stay out of every table."""
        used = {self.label, *(self.samples or ()), *(cue for each in self.sets.values() for cue in each.cues)}
        return [axis for axis in _AXES.get(self.kind, ()) if axis in used]

    @property
    def sprites(self) -> dict[str, Any]:
        """How dSprites' latents become cues."""
        return {"folding": self.folding} | ({"axes": self.axes} if self.axes else {})

    @property
    def aim(self) -> str | None:
        """The cue that counterexamples teach. None leaves it to the measured preference."""
        return self.target or self.label or (self.path[1] if self.path else None)

    @property
    def main_set(self) -> CueSet:
        return next(iter(self.sets.values()))

    @property
    def sampled_cues(self) -> list[str]:
        """The two cues of Figure 2. If a cue set has a painted cue, one of them is painted."""
        usual = self.samples or self.main_set.cues[:2]
        if any(cue in self.painted for cue in usual):
            return usual
        for cue_set in self.sets.values():
            for cue in cue_set.cues:
                if cue in self.painted:
                    return [next(other for other in cue_set.cues if other != cue), cue]
        return usual

    @property
    def layout(self) -> dict[str, Any]:
        """The arguments of its table's `TableLayout`."""
        cues = {cue: self.cues.get(cue, Cue()).column or cue for cue in self.unpainted}
        rules = sorted(self.cues.items())
        ordered = {
            cue: bool(rule.edges) if rule.edges or rule.values else rule.ordered for cue, rule in rules
        }
        return {
            "cues": cues,
            "ordered": {cue: known for cue, known in ordered.items() if known is not None},
            **self.model_dump(include={"image_column", "group", "sheet", "encoding", "split"}),
        }

    def rules(self, cues: list[str]) -> dict[str, dict[str, Any]]:
        return {cue: self.cues.get(cue, Cue()).rule for cue in cues}

    def rules_for_split(self, cues: list[str]) -> dict[str, dict[str, Any]]:
        """Those of the cues, and of every painted one, which is on the pictures even outside the set."""
        return self.rules([*cues, *self.painted])

    def classes(self, cue_set: str) -> int | None:
        """L, if the config settles it."""
        rules = self.rules(self.sets[cue_set].cues).values()
        limits = [len(rule["values"] or [0, *(rule["edges"] or ())]) for rule in rules]
        return self.sets[cue_set].classes or min((limit for limit in limits if limit > 1), default=None)

    @model_validator(mode="after")
    def _consistent(self) -> "DatasetConfig":
        if not self.sets:
            raise KeyProblem("cue_sets", "at least one is needed, such as `all: {cues: [a, b]}`.")
        self._check_painted()
        named = {f"cue_sets.{name}": cue_set.cues for name, cue_set in self.sets.items()}
        named |= {"cues": list(self.cues), "samples": self.samples or [], "path": self.path or []}
        named |= {key: [cue] for key, cue in (("label", self.label), ("target", self.target)) if cue}
        for key, cues in named.items():
            for cue in cues:
                require_known(key, "cue", cue, dict.fromkeys([*self.cue_names, *_AXES.get(self.kind, ())]))
                if cue in RESERVED:
                    raise KeyProblem(
                        key, f"tables need the name {cue!r}. Call the cue otherwise, with `column: {cue}`."
                    )
        for name, cue_set in self.sets.items():
            try:
                predictivities(cue_set.predictivity, cue_set.cues, self.classes(name))
            except InputError as error:
                raise KeyProblem(f"cue_sets.{name}.predictivity", str(error)) from None
        if self.source == "download" and not self.download:
            raise KeyProblem("source", "there is no `download` with a url and a sha256. Give a path.")
        if self.source == "rendered" and self.kind != "dsprites":
            raise KeyProblem("source", "only dSprites can be rendered. Give a path, or `download`.")
        if self.form == "table" and not self.images:
            raise KeyProblem("images", "the folder of the table's images is needed.")
        return self

    def _check_painted(self) -> None:
        for cue in self.painted:
            if cue in (*_BUILT_IN_CUES.get(self.kind, ()), *_AXES.get(self.kind, ()), *RESERVED):
                raise KeyProblem(f"cues.{cue}.paint", "that name is taken. Call the painted cue otherwise.")
        if self.label in self.painted:
            raise KeyProblem("label", f"{self.label!r} is painted. Name a cue of the data, or use `target`.")
        if not self.unpainted:
            raise KeyProblem(
                "cues", "all are painted. Name a column of the table here too, such as its label."
            )
