"""The folder that `label` fills: the data set, and inside it the pictures that are set aside.

Its files are its whole state. A picture is done once it has a mask, and belongs where that lies.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from PIL import Image

from mobile_sod.data.coding import Levels
from mobile_sod.data.entries import Sample
from mobile_sod.data.masks import read_label, upright_size
from mobile_sod.data.names import Contents, name_all
from mobile_sod.errors import MobileSodError
from mobile_sod.frames.depth import fits, mismatch
from mobile_sod.frames.photo import open_picture
from mobile_sod.labelling.notes import Note, read_note, write_mask
from mobile_sod.support.guard import Guard

PHOTOS, MASKS, DEPTH, ASIDE = "RGB", "GT", "depth", "doubtful"
DISPARITY = "_disparity.npy"


@dataclass
class Entry:
    name: str
    """The stem of its files."""
    photo: Path | None = None
    depth: Path | None = None
    masks: list[Path] = field(default_factory=list)
    """One, once it is settled."""
    note: Note | None = None


class Shelves:
    def __init__(self, root: Path, guard: Guard) -> None:
        self.root, self.guard = root, guard
        self.entries: dict[str, Entry] = {}
        for entry, path in self._files(PHOTOS):
            entry.photo = entry.photo or path
        for entry, path in self._files(DEPTH):
            entry.depth = entry.depth or path
        for entry, path in self._files(MASKS):
            entry.masks.append(path)

    def _files(self, role: str) -> Iterator[tuple[Entry, Path]]:
        for folder in filter(Path.is_dir, (self.folder(role, True), self.folder(role, False))):
            for path in Contents.of(folder).pictures:
                name = path.stem
                if role == DEPTH and name not in self.entries:
                    name = path.name.removesuffix(DISPARITY)
                yield self.entries.setdefault(name, Entry(name)), path

    def folder(self, role: str, kept: bool) -> Path:
        return self.root / role if kept else self.root / ASIDE / role

    def is_kept(self, entry: Entry) -> bool:
        return bool(entry.masks) and entry.masks[0].parent == self.folder(MASKS, True)

    def is_reviewed(self, entry: Entry) -> bool:
        """The user has edited its mask, or moved it."""
        return bool(entry.masks) and not (entry.note and entry.note.kept == self.is_kept(entry))

    def settle(self, entry: Entry) -> None:
        """Take in what the user has done, and finish what a kill cut short."""
        ours = {path: note for path in entry.masks if (note := read_note(path))}
        theirs = [path for path in entry.masks if path not in ours]
        if len(theirs) > 1:
            raise MobileSodError(f"{name_all(theirs)} are masks of one photo. Keep only one.")
        if theirs and not entry.photo:
            raise MobileSodError(f"{theirs[0]} is named after no photo here. Rename or remove it.")
        if theirs and entry.photo:
            _require_fit(theirs[0], entry.photo)
        entry.masks = theirs or (list(ours)[:1] if entry.photo else [])
        entry.note = ours.get(entry.masks[0]) if entry.masks else None
        for spare in ours.keys() - entry.masks:
            self._remove(spare)
        self.move(entry, kept=bool(theirs) or self.is_kept(entry))

    def move(self, entry: Entry, *, kept: bool) -> None:
        entry.masks = [self._moved(path, MASKS, kept) for path in entry.masks]
        entry.photo = entry.photo and self._moved(entry.photo, PHOTOS, kept)
        entry.depth = entry.depth and self._moved(entry.depth, DEPTH, kept)

    def put(self, entry: Entry, mask: Image.Image, note: Note) -> None:
        """The guard stops this if the user has edited the earlier mask meanwhile."""
        target = self.folder(MASKS, note.kept) / f"{entry.name}.png"
        self.guard.check_derived(target, *entry.masks)
        write_mask(mask, note, target)
        for earlier in set(entry.masks) - {target}:
            self._remove(earlier)
        entry.masks, entry.note = [target], note
        self.move(entry, kept=note.kept)

    def sort(self, entry: Entry, max_doubt: float) -> None:
        note = entry.note
        if note and not self.is_reviewed(entry) and note.kept != (note.doubt <= max_doubt):
            self.put(entry, open_picture(entry.masks[0]), replace(note, kept=not note.kept))

    def _moved(self, path: Path, role: str, kept: bool) -> Path:
        target = self.folder(role, kept) / path.name
        if target != path:
            self.guard.check_derived(target)
            path.replace(target)
        return target

    def _remove(self, path: Path) -> None:
        self.guard.check_derived(path)
        path.unlink()


def _require_fit(mask: Path, photo: Path) -> None:
    size = upright_size(photo)
    levels = read_label(Sample(photo, None, mask, reader=Levels(certain=True)), size).levels
    if not fits(levels, size):
        raise mismatch(levels, str(mask), size, str(photo))
