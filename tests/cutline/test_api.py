"""The Python API, with stand-ins for the models."""

import pytest

from cutline import Cutline, Post, Verdict
from tests.support.cluster import ROOT
from tests.support.stand_in import StandIn


def test_scan_reads_a_posts_path_only_inside_a_folder_that_the_caller_names(tmp_path, monkeypatch):
    monkeypatch.setattr("cutline.api.Detector", StandIn)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    for name in ("photos/a.jpg", "secret"):
        (tmp_path / name).write_bytes(b"photo")
    inside = ["a.jpg", str(tmp_path / "photos/a.jpg")]
    outside = ["../secret", "..\\secret", str(tmp_path / "secret"), "a.jpg/../../secret"]

    def causes(paths, make=dict, **options):
        posts = [make(id=path, text="honest", images=[{"path": path}]) for path in paths]
        return [isinstance(each, Verdict) or each.error for each in cutline.scan(posts, **options)]

    with Cutline(no_memory=True) as cutline:
        for make in (dict, Post):
            assert causes(["secret", *inside], make) == ["image_forbidden"] * 3
        assert causes(inside + outside, folder="photos") == [True] * 2 + ["image_forbidden"] * 4
        with pytest.raises(Exception, match="is for an iterable"):
            list(cutline.scan("posts.jsonl", folder="photos"))
