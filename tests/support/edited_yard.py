"""A yard whose site file is on disk, and that follows it."""

import tomlkit

from robots.loader.site import load_site
from tests.support.floors import drawn_tables
from tests.support.yard import Yard


def written_site(folder, drawing, **options):
    (path := folder / "site.toml").write_text(tomlkit.dumps(drawn_tables(folder, drawing, **options)))
    return path


class EditedYard(Yard):
    def __init__(self, path, **options):
        super().__init__(load_site(path), follows_file=True, **options)
        self.path = path

    @property
    def zone(self):
        return self.station.site.zones["yard"]

    @property
    def status(self):
        return self.station.fleet_update().site_file

    def rewrite(self, *changes, append="", file="site.toml"):
        """Replace each `old` by `new` as an editor would, and give the station time to notice."""
        text = (path := self.path.with_name(file)).read_text()
        for old, new in changes:
            assert old in text, text
            text = text.replace(old, new)
        (beside := path.with_suffix(".new")).write_text(text + append)
        beside.replace(path)
        self.run(1)

    def edit(self, request):
        self.send(request)
        self.run(0.2)

    def accept(self):
        """Say yes to a card that nobody asked for, once it has been up for long enough."""
        self.run(1.1)
        assert self.confirm().kind == "executed", self.session.last_turn.text
        self.run(0.2)

    def top_speed(self, robot, seconds):
        twin, speeds = self.twin(robot), []
        for _ in range(round(seconds * 10)):
            before = twin.body.position
            self.run(0.1)
            speeds.append(10 * sum(abs(a - b) for a, b in zip(before, twin.body.position, strict=True)))
        return round(max(speeds), 2)
