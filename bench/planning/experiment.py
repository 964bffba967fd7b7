"""All that a run is told: by flags, by a suite file or from Python."""

import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    InstanceOf,
    ValidationError,
    field_validator,
)

from viewbench.datasets.dataset import Dataset
from viewbench.datasets.roles import Roles
from viewbench.datasets.splits import Scheme
from viewbench.errors import InputError, unknown
from viewbench.methods.settings import Protocol

SUITES = files("viewbench.planning") / "suites"


def _listed(given: Any) -> list[Any]:
    """One item or several, where text may hold several names between commas."""
    items = given if isinstance(given, list | tuple) else [given]
    parts = [
        item.split(",") if isinstance(item, str) and not Path(item).exists() else [item] for item in items
    ]
    return [item.strip() if isinstance(item, str) else item for part in parts for item in part if item != ""]


Listed = BeforeValidator(_listed)
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Experiment(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    # What is compared
    datasets: Annotated[list[str | Path | InstanceOf[Dataset]], Listed] = []
    methods: Annotated[list[str | type], Listed] = []
    plugins: Annotated[list[UserPath], Listed] = []
    roles: InstanceOf[Roles] = Roles()
    skip_unavailable: bool = False  # set for the datasets that a suite lists

    # How it is compared
    protocol: Protocol = "fair"
    split: Scheme | None = None  # by default, what each dataset calls for
    seeds: int = Field(5, ge=1, le=1000)
    folds: int = Field(5, ge=2, le=1000)
    set: dict[str, Any] = {}  # KEY or METHOD.KEY -> value
    tune: int = Field(0, ge=0, le=10_000)
    label_noise: str = Field("", pattern=r"^((uniform|instance):0?\.\d*[1-9])?$")
    stress: bool = False

    # Studies
    studies: bool = False  # run the ablations and sweeps that the methods declare
    ablations: dict[str, dict[str, dict[str, dict[str, Any]]]] = {}  # method -> table -> row -> settings
    sweeps: dict[str, dict[str, list[Any]]] = {}  # method -> setting -> values
    ablation_datasets: Annotated[list[str], Listed] = []  # by default, all
    sweep_datasets: Annotated[list[str], Listed] = []

    # Where it runs, and where the results go
    devices: Annotated[list[str], Listed] = ["auto"]
    workers: int | None = Field(None, ge=1, le=1024)
    scheduler: str | None = None
    timeout: float | None = Field(None, gt=0)  # seconds for one job
    track: bool = True
    figures: bool = False
    out: UserPath = Path("runs/latest")

    @field_validator("roles", mode="before")
    @classmethod
    def _read_roles(cls, given: Any) -> Any:
        return Roles.from_dict(given) if isinstance(given, dict) else given

    @field_validator("label_noise", mode="before")
    @classmethod
    def _drop_trailing_zeros(cls, given: Any) -> Any:
        return given.rstrip("0") if isinstance(given, str) else given

    @classmethod
    def of(cls, suite: str | Path | None = None, **options: Any) -> Self:
        """A suite's options, overridden by those given here. `None` means not given."""
        options = {name: value for name, value in options.items() if value is not None}
        base = _read_suite(suite) if suite else {}
        if "datasets" in options:  # what the suite says of its own datasets does not bind these
            base = {name: value for name, value in base.items() if not name.endswith("_datasets")}
        else:
            base.setdefault("skip_unavailable", True)
        for each in (base, options):
            if isinstance(each.get("set"), dict):
                each["set"] = _flattened(each["set"])
        merged = base | options
        for name in ("set", "roles"):
            if all(isinstance(each.get(name), dict) for each in (base, options)):
                merged[name] = base[name] | options[name]
        try:
            return cls(**merged)
        except ValidationError as error:
            raise _explained(error) from None


def suite_names() -> list[str]:
    return sorted(file.name.removesuffix(".toml") for file in SUITES.iterdir() if file.name.endswith(".toml"))


def _read_suite(suite: str | Path) -> dict[str, Any]:
    if suite in suite_names():
        options = tomllib.loads((SUITES / f"{suite}.toml").read_text("utf-8"))
    elif (path := Path(suite)).is_file():
        try:
            options = tomllib.loads(path.read_text("utf-8-sig"))
        except ValueError as error:
            raise InputError(f"suite {path} is not valid TOML: {error}") from None
        for name in options.keys() & {"datasets", "plugins"}:  # paths start at the suite's own folder
            options[name] = [_beside(path, item) for item in _listed(options[name])]
    elif path.suffix:
        raise InputError(f"suite file {path} does not exist")
    else:
        raise unknown("suite", str(suite), suite_names())
    return options


def _flattened(changes: dict[str, Any]) -> dict[str, Any]:
    """{"carg": {"alpha": 2}}, which is how TOML reads `carg.alpha = 2`, as {"carg.alpha": 2}."""
    flat: dict[str, Any] = {}
    for name, given in changes.items():
        flat |= {f"{name}.{key}": given[key] for key in given} if isinstance(given, dict) else {name: given}
    return flat


def _beside(suite: Path, item: Any) -> Any:
    return suite.parent / item if isinstance(item, str) and (suite.parent / item).exists() else item


def _explained(error: ValidationError) -> InputError:
    problem = error.errors()[0]
    option, given = str(problem["loc"][0]), problem["input"]
    if problem["type"] == "extra_forbidden":
        return unknown("option", option, Experiment.model_fields)
    if option == "label_noise":
        return InputError("label noise is uniform:RATE or instance:RATE, with a rate between 0 and 1")
    return InputError(f"{option} = {given!r}: {problem['msg'].removeprefix('Value error, ')}")
