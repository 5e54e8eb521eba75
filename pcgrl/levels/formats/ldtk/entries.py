"""LDtk's entry in the registry. The reader and encoder are imported on first use, to keep start-up quick."""

from pcgrl.levels.formats.format import Contents, Destination, Encoder, Format, Source
from pcgrl.levels.formats.ldtk import LEVEL_SUFFIX, MAX_LDTK_BYTES, SUFFIX
from pcgrl.levels.formats.markup import first_json_value
from pcgrl.levels.formats.stored import BadFile, NoLevel


def _parse(source: Source) -> Contents:
    from pcgrl.levels.formats.ldtk.reader import LdtkProject

    if source.path.suffix.lower() == LEVEL_SUFFIX:
        folder = source.path.absolute().parent
        cause = "this is one level of an LDtk project, without its definitions. Give the project."
        # In a search of folders, it is read through its project.
        if (folder.parent / (folder.name + SUFFIX)).is_file():
            raise NoLevel(source.path, cause=cause)
        raise BadFile(source.path, None, cause)
    found = LdtkProject(source)
    return Contents(found.read, [found.game])


def _recognises(source: Source) -> bool:
    first = first_json_value(source.path, source.text)
    return isinstance(first, dict) and ("jsonVersion" in first or "layerInstances" in first)


def _encoder(to: Destination) -> Encoder:
    from pcgrl.levels.formats.ldtk.encoder import LdtkEncoder

    project = LdtkEncoder(to)
    return Encoder(project.encode, project.companions, project.finish, project.sources, project.unwritable)


LDTK = Format(
    "ldtk",
    (SUFFIX,),
    parse=_parse,
    keeps_cells=True,
    max_bytes=MAX_LDTK_BYTES,
    recognises=_recognises,
    encoder=_encoder,
    holds_many=True,
    file_each=False,
    is_project=True,
)
