from cutline_schemas.__main__ import write_schemas
from tests.support.cluster import ROOT


def test_the_schema_files_are_those_of_the_models(tmp_path):
    write_schemas(tmp_path)
    wanted = {path.name: path.read_text() for path in tmp_path.iterdir()}
    kept = {path.name: path.read_text() for path in (ROOT / "schemas").glob("*.json")}
    assert kept == wanted, "run `make schemas`"
