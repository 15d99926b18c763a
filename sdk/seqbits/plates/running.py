"""Runs a plate from local files. A bad sample does not stop the rest, and a rerun resumes."""

import os
import shutil
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seqbits.analyses.classify.sample import CLASSIFY
from seqbits.analyses.folder import whole_folder
from seqbits.analyses.runner import REPORT_FILE, run_analysis
from seqbits.errors import Conflict, InvalidInput, OverBudget
from seqbits.formats.tables.sample_sheet import PlateSample, Sheet
from seqbits.hosting.parts import VERSION
from seqbits.io.inputs import InputFile
from seqbits.parameters.classify import ClassifyParameters
from seqbits.plates import BATCH, SAMPLES_FOLDER
from seqbits.plates.folders import folder_names
from seqbits.plates.options import FROM_SHEET, PlateOptions
from seqbits.plates.pending import pending_samples
from seqbits.plates.read_folders import open_folders
from seqbits.plates.summary import SampleOutcome, write_plate
from seqbits.results.record import RESULT_FILE, Input, Output, Result
from seqbits.results.stored import StoredResult
from seqbits.v1.common_pb2 import Progress
from seqbits.wording import listed

if TYPE_CHECKING:
    from seqbits.client.suite import Client

# One sample's files are read and its plot is drawn while the service works on another.
_SAMPLES_AT_ONCE = 2


def run_plate(
    client: "Client",
    sheet: Sheet,
    paths: Mapping[str, Path],
    options: PlateOptions,
    folder: Path,
    *,
    report: bool = True,
    force: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> tuple[Result, int]:
    """The plate's result, and how many samples were done already.

    `paths` says where each file of the sheet is. Finished samples wait beside `folder` until the
    whole plate can take its place, so an interrupted run loses only those that were running.
    """
    started = datetime.now(UTC)
    options = _resolved(client, options)
    sheet, paths, refusals = open_folders(sheet, paths)
    samples = dict(zip(folder_names([s.id for s in sheet.samples]), sheet.samples, strict=True))
    inputs = [sheet.file.path, *paths.values()]
    with (
        pending_samples(folder) as pending,
        whole_folder(folder, force=True, inputs=inputs) as draft,
    ):
        plate = _Plate(client, _readable(sheet, paths), options, report, pending, refusals)
        reproducible = [
            (name, source)
            for name, sample in samples.items()
            for source in (pending / name, folder / SAMPLES_FOLDER / name)
            if plate.is_result_of(sample, source)
        ]
        if not force:
            _check_nothing_is_lost(folder, {name for name, _ in reproducible})
        # A corrected `expected` or `role` runs the sample again, which loses none of its data.
        done = {
            name: source
            for name, source in reproducible
            if Result.read(source).parameters == plate.parameters_of(samples[name], name)
        }
        outcomes = plate.run(samples, done, on_progress)
        reads = list(plate.files.values())
        result = write_plate(
            client, sheet, outcomes, options, draft, reads=reads, started=started, report=report
        )
        (draft / SAMPLES_FOLDER).mkdir(exist_ok=True)
        for name in (o.folder for o in outcomes if isinstance(o.ending, StoredResult)):
            source, target = done.get(name, pending / name), draft / SAMPLES_FOLDER / name
            shutil.copytree(source, target, copy_function=_share, dirs_exist_ok=True)
    return result, len(done)


@dataclass(frozen=True)
class _Plate:
    client: "Client"
    files: Mapping[str, Input]
    options: PlateOptions
    report: bool
    pending: Path
    refusals: Mapping[str, str]

    def parameters_of(self, sample: PlateSample, name: str) -> dict[str, Any]:
        return self.options.for_sample(sample, name).model_dump(mode="json")

    def is_result_of(self, sample: PlateSample, folder: Path) -> bool:
        """Whether the folder holds, undamaged, the data that running the sample now would give."""
        try:
            result = Result.read(folder)
            wanted = [(r, self.files[n].sha256) for r, names in sample.files.items() for n in names]
            return (
                (result.sample_id, result.versions["seqbits"]) == (sample.id, VERSION)
                and [(given.role, given.sha256) for given in result.inputs] == wanted
                and _apart_from_sheet(result.parameters)
                == _apart_from_sheet(self.parameters_of(sample, folder.name))
                and (folder / REPORT_FILE).exists() >= self.report
                and all(Output.of(folder, output.name) == output for output in result.outputs)
            )
        except (InvalidInput, KeyError, OSError):
            return False

    def run(
        self,
        samples: Mapping[str, PlateSample],
        done: Mapping[str, Path],
        on_progress: Callable[[Progress], None] | None,
    ) -> list[SampleOutcome]:
        client = self.client.with_options()

        def outcome(name: str) -> SampleOutcome:
            folder = done.get(name, self.pending / name)
            try:
                if name not in done:
                    self._classify(client, samples[name], folder)
            except (InvalidInput, OverBudget) as error:
                return SampleOutcome(samples[name], name, str(error))
            return SampleOutcome(samples[name], name, StoredResult.at(folder))

        outcomes: list[SampleOutcome] = []
        with ThreadPoolExecutor(_SAMPLES_AT_ONCE) as pool:
            try:
                for finished in pool.map(outcome, samples):
                    outcomes.append(finished)
                    if on_progress:
                        on_progress(Progress(stage="Plate", done=len(outcomes), total=len(samples)))
            finally:
                client.cancel()
                pool.shutdown(cancel_futures=True)
        return outcomes

    def _classify(self, client: "Client", sample: PlateSample, folder: Path) -> None:
        inputs = {role: [self._file(name) for name in sample.files[role]] for role in sample.files}
        shutil.rmtree(folder, ignore_errors=True)
        options = self.options.for_sample(sample, folder.name)
        run_analysis(
            CLASSIFY, client, inputs, options, folder, sample_id=sample.id, report=self.report
        )

    def _file(self, name: str) -> InputFile:
        if name in self.refusals:
            raise InvalidInput(self.refusals[name])
        if name not in self.files:
            raise no_such_file(name)
        return InputFile(name, Path(self.files[name].path or name))


def _resolved(client: "Client", options: PlateOptions) -> PlateOptions:
    """With the panel's version pinned and its defaults filled in, as each result will have them."""
    answered = client.classify({}, ClassifyParameters.taken_from(options)).parameters
    return options.model_copy(update=answered.model_dump(exclude={"priors"}))


def _apart_from_sheet(parameters: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if name not in FROM_SHEET}


def no_such_file(name: str) -> InvalidInput:
    return InvalidInput(f"{name}: there is no such file, or it cannot be read")


def _readable(sheet: Sheet, paths: Mapping[str, Path]) -> dict[str, Input]:
    files: dict[str, Input] = {}
    for sample in sheet.samples:
        for role, names in sample.files.items():
            for name in names:
                with suppress(OSError):
                    if name not in files and name in paths and paths[name].is_file():
                        path, digest = paths[name].absolute(), InputFile(name, paths[name]).sha256()
                        files[name] = Input(role=role, name=name, path=str(path), sha256=digest)
    return files


def _check_nothing_is_lost(folder: Path, done: Collection[str]) -> None:
    if not (folder / RESULT_FILE).exists():
        return
    earlier = Result.read(folder)
    if earlier.analysis != BATCH:
        raise Conflict(f"{folder}: holds a result already; use --force to replace it")
    own = (o for o in earlier.outputs if "/" not in o.name and (folder / o.name).exists())
    if edited := [output.name for output in own if Output.of(folder, output.name) != output]:
        raise Conflict(f"{folder}: the edits to {listed(edited)} would be lost; use --force")
    held = sorted(path.parent.name for path in folder.glob(f"{SAMPLES_FOLDER}/*/{RESULT_FILE}"))
    if lost := [name for name in held if name not in done]:
        raise Conflict(
            f"{folder}: its results for {listed(lost)} come from other files, options, panel "
            "version or release, were edited, or are not in the sheet; use --force to replace them"
        )


def _share(source: str, target: str) -> None:
    """Hard-link, or copy on drives without links. A move would lose the file if the run failed."""
    if Path(target).exists():
        return  # The plate has written its own version.
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
