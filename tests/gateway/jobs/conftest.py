import pytest


@pytest.fixture
def bucket(s3_environment, monkeypatch):
    for name, value in s3_environment.items():
        monkeypatch.setenv(name, value)
    return s3_environment["SEQBITS_STORAGE_URL"]
