"""The error for bad input, which every package raises and the command prints as one line."""


class InputError(Exception):
    """Bad input: which file, where in it, why, and what to do. Its text is one line."""

    def __init__(self, file: object, place: str, cause: str, remedy: str = "") -> None:
        super().__init__(str(file), place, cause, remedy)
        self.file, self.place, self.cause, self.remedy = str(file), place, cause, remedy

    def __str__(self) -> str:
        where = ": ".join(part for part in (self.file, self.place) if part)
        return " ".join(f"{where}: {self.cause.rstrip('.')}. {self.remedy}".split())
