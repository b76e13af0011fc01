"""Where a model is and what kind it is, found out without importing torch."""

import hashlib
import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import transformers
lazy from huggingface_hub import constants, hf_hub_download, logging, try_to_load_from_cache, utils
lazy from huggingface_hub.errors import HFValidationError

from pytest_judgesheet.errors import JudgesheetError
from pytest_judgesheet.text import digest, one_line

_LONGEST_WAIT = 86_400
"""In seconds. Some mirrors ask for a timeout of years, which overflows in the hub's client."""


@contextmanager
def using_hub() -> Iterator[None]:
    """Someone at a terminal still sees a download's progress, since it can take minutes."""
    with warnings.catch_warnings(), ExitStack() as restore:
        warnings.simplefilter("ignore")
        restore.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity(logging.CRITICAL)
        wait = constants.HF_HUB_ETAG_TIMEOUT
        restore.callback(setattr, constants, "HF_HUB_ETAG_TIMEOUT", wait)
        constants.HF_HUB_ETAG_TIMEOUT = min(wait, _LONGEST_WAIT)
        # Either way, since transformers' switch moves this one too.
        hidden = utils.are_progress_bars_disabled()
        restore.callback(utils.disable_progress_bars if hidden else utils.enable_progress_bars)
        if not sys.stderr.isatty():
            utils.disable_progress_bars()
        yield


@contextmanager
def using_transformers() -> Iterator[None]:
    with using_hub(), ExitStack() as restore:
        log = transformers.logging
        restore.callback(log.set_verbosity, log.get_verbosity())
        log.set_verbosity(log.CRITICAL)
        if not sys.stderr.isatty() and log.is_progress_bar_enabled():
            log.disable_progress_bar()
            restore.callback(log.enable_progress_bar)
        yield


WRAP_IT = "Call it from a function of your own, and name that as --judge=py:FILE:NAME."

_CHAT = ("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")
_MODEL_FILES = {".json", ".safetensors", ".bin", ".model", ".txt", ".jinja"}


@dataclass(frozen=True)
class Checkpoint:
    name: str
    """A repository on the hub, or a folder."""
    commit: str | None
    """None for a folder."""
    version: str
    """Changes whenever the model's files do."""
    scores: bool
    """Whether it has a head that gives a score, in place of one that writes text."""
    dtype: str | None
    """The number type in which it was saved."""

    def contents(self) -> object:
        """As `version`, but the same for a copy of a folder, and so slower."""
        return self.commit or {x.name: _hash_of(x) for x in _model_files(Path(self.name))}


def _model_files(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.suffix in _MODEL_FILES and path.is_file()]


def _hash_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_checkpoint(name: str, revision: str | None, offline: bool) -> Checkpoint:
    if not name:
        raise JudgesheetError("hf: names no model. Write hf:OWNER/REPO or hf:FOLDER.")
    folder = Path(name).expanduser()
    if not folder.is_dir():
        config = _hub_config(name, revision, offline)
        commit = config.parent.name
        return Checkpoint(name, commit, commit, *_read_config(name, config))
    if revision is not None:
        raise JudgesheetError(f"{name} is a folder, so it has no revision. Leave that one out.")
    scores, dtype = _read_config(name, folder / "config.json")
    files = {x.name: (x.stat().st_size, x.stat().st_mtime_ns) for x in _model_files(folder)}
    return Checkpoint(str(folder.resolve()), None, digest(files), scores, dtype)


def _hub_config(repo: str, revision: str | None, offline: bool) -> Path:
    """The repository's config.json, which the cache keeps in a folder named for the commit."""
    try:
        cached = offline and try_to_load_from_cache(repo, "config.json", revision=revision)
        if isinstance(cached, str):
            return Path(cached)
        with using_hub():
            return Path(hf_hub_download(repo, "config.json", revision=revision))
    except HFValidationError:
        raise JudgesheetError(
            f"There is no folder {one_line(repo)}, and it is not the name of a repository. "
            "Write hf:OWNER/REPO or hf:FOLDER."
        ) from None
    # The hub's client raises its own errors, those of its HTTP library, and the file system's.
    except Exception as error:
        at = f" at revision {one_line(revision)}" if revision else ""
        raise JudgesheetError(
            f"{repo} is not a folder, and the Hugging Face hub gave no config.json for it{at} "
            f"({describe(error)}). Check the name and the connection; for a private or gated "
            "model, run `hf auth login`."
        ) from None


def _read_config(name: str, path: Path) -> tuple[bool, str | None]:
    """Whether the model has a score head, and its number type."""
    try:
        config: dict[str, Any] = json.loads(path.read_bytes())
        architecture = str(config["architectures"][0])
        # With neither key, transformers builds a head of two labels.
        labels = len(config.get("id2label") or ()) or config.get("num_labels", 2)
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise JudgesheetError(
            f"{name} has no config.json that names an architecture ({describe(error)}). "
            "Name a model in the transformers format, as `save_pretrained` writes it."
        ) from None
    dtype = config.get("dtype") or config.get("torch_dtype")
    if architecture.endswith("ForSequenceClassification"):
        if labels != 1:
            raise JudgesheetError(
                f"{name} is a classifier with {labels} labels, and nothing says which of them "
                f"means a better answer. {WRAP_IT} Decorate the function with @scorer."
            )
        return True, dtype
    if architecture.endswith(_CHAT) and not config.get("is_encoder_decoder"):
        return False, dtype
    raise JudgesheetError(
        f"{name} is a {one_line(architecture)}, which is not a decoder-only chat model, a reward "
        f"model or a cross-encoder. {WRAP_IT}"
    )


def describe(error: BaseException) -> str:
    """The gist of a library's error, whose later lines are advice for programmers."""
    gist = str(error).strip().partition("\n")[0].rstrip(".")
    return f"{type(error).__name__}: {one_line(gist, 200)}"
