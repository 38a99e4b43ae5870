"""Files that are written whole or not at all."""

import os
from pathlib import Path

from symstat.core.errors import SymstatError


def write_atomically(path: str | Path, content: str | bytes, make_folder: bool = False) -> None:
    """Write beside the file and then rename, so that an interruption leaves the old file as it was."""
    target = Path(path).resolve()
    data = content.encode() if isinstance(content, str) else content
    draft = target.with_name(f".symstat-{os.urandom(6).hex()}")
    try:
        if Path(path).exists() and not Path(path).is_file():  # a pipe or a device must not be replaced
            Path(path).write_bytes(data)
            return
        if make_folder:
            target.parent.mkdir(exist_ok=True)
        try:
            draft.write_bytes(data)
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SymstatError(f"cannot write {path}: {error.strerror}") from None


def read_text(path: str | Path) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise SymstatError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SymstatError(f"cannot read {path}: save it as UTF-8 text") from None
