"""The schema of a data set."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from wcst.config.base import Distinct, Name, Section, Sorted, require_known
from wcst.data.columns import RESERVED
from wcst.data.splits.settings import predictivities
from wcst.errors import InputError, KeyProblem
from wcst.experiments.keys import Count, Several, Share

Checksum = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Pair = Annotated[Distinct[str], Field(min_length=2, max_length=2)]
_BUILT_IN_CUES = {
    "dsprites": ["color", "scale", "shape", "orientation"],
    "utkface": ["ethnicity", "gender", "age"],
}
_AXES = {"dsprites": ["x", "y"]}


class Download(Section):
    url: str
    sha256: Checksum
    terms: str = ""


class Cue(Section):
    ordered: bool | None = None
    values: Distinct[str | int | float | bool] | None = None
    edges: Sorted[float] | None = None
    column: str | None = None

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
    def sets(self) -> dict[str, CueSet]:
        """The first is the main one."""
        names = sorted(self.cue_sets, key=lambda name: (name != "all", name))
        return {name: cue_set for name in names if (cue_set := self.cue_sets[name])}

    @property
    def cue_names(self) -> list[str]:
        """In an order that does not depend on the order of the config's keys."""
        in_sets = [cue for cue_set in self.sets.values() for cue in cue_set.cues]
        if self.kind in _BUILT_IN_CUES:
            return [*_BUILT_IN_CUES[self.kind], *self.axes]
        return list(dict.fromkeys([*in_sets, *sorted(self.cues)]))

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
        """The two cues of Figure 2."""
        return self.samples or self.main_set.cues[:2]

    @property
    def layout(self) -> dict[str, Any]:
        """The arguments of its table's `TableLayout`."""
        cues = {cue: self.cues.get(cue, Cue()).column or cue for cue in self.cue_names}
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
        return {cue: self.cues.get(cue, Cue()).model_dump(exclude={"column"}) for cue in cues}

    def classes(self, cue_set: str) -> int | None:
        """L, if the config settles it."""
        rules = self.rules(self.sets[cue_set].cues).values()
        limits = [len(rule["values"] or [0, *(rule["edges"] or ())]) for rule in rules]
        return self.sets[cue_set].classes or min((limit for limit in limits if limit > 1), default=None)

    @model_validator(mode="after")
    def _consistent(self) -> "DatasetConfig":
        if not self.sets:
            raise KeyProblem("cue_sets", "at least one is needed, such as `all: {cues: [a, b]}`.")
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
        if self.kind == "table" and not self.images:
            raise KeyProblem("images", "the folder of the table's images is needed.")
        return self
