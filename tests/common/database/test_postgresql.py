"""PostgreSQL behind a pooler, and under a private authority."""

import pytest
import sqlalchemy as sa
import trustme
from structlog.testing import capture_logs

from seqbits.errors import InvalidInput, Unavailable
from seqbits_common.database import Database
from seqbits_common.database.postgresql import tls_options
from seqbits_common.serving.settings import Settings
from tests.classify.synthetic import REFERENCES, Lab


def test_replicas_change_a_panel_behind_pgbouncer(postgres, postgres_url, program, tmp_path):
    with postgres.pooled(program("pgbouncer"), postgres_url) as url:
        labs = [Lab(tmp_path, url), Lab(tmp_path, url)]
        for number in range(8):
            for replica, lab in enumerate(labs):
                assert lab.add(f"p{number}", [REFERENCES[replica]]).version.number == replica + 1
        for lab in labs:
            lab.database.engine.dispose()


def test_an_added_authority_is_trusted_beside_the_systems(postgres, tmp_path, monkeypatch):
    private, other = postgres.offer_tls(), tmp_path / "other.pem"
    trustme.CA().cert_pem.write_to_path(other)
    url = f"{postgres.new_database()}?sslrootcert=system"

    def is_encrypted(extra_ca):
        database = Database(Settings(home=tmp_path, database_url=url, extra_ca=extra_ca))
        with database.reading() as connection:
            query = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
            answer = connection.scalar(sa.text(query))
        database.engine.dispose()
        return answer

    assert is_encrypted(private)
    with capture_logs() as entries, pytest.raises(Unavailable, match="SEQBITS_EXTRA_CA"):
        is_encrypted(other)
    assert "certificate verify failed" in entries[0]["cause"]
    monkeypatch.setenv("SSL_CERT_FILE", str(private))
    assert is_encrypted(other)
    assert is_encrypted(None)


def test_a_server_without_tls_or_of_another_name_is_refused_with_the_remedy(postgres, tmp_path):
    def connect(url):
        settings = Settings(home=tmp_path, database_url=url, extra_ca=authority)
        with Database(settings).reading():
            pass

    authority, url = postgres.offer_tls(), f"{postgres.new_database()}?sslmode=verify-full"
    with pytest.raises(Unavailable, match="certificate is for another name"):
        connect(url.replace("127.0.0.1", "localhost"))
    (postgres.folder / "data/postgresql.auto.conf").write_text("ssl = off\n")
    postgres.control("restart")
    with pytest.raises(Unavailable, match="sslmode=disable"):
        connect(url)


@pytest.mark.parametrize(
    ("url", "mesh_tls", "added"),
    [
        ("db.invalid/lab", False, {"sslmode", "sslrootcert"}),
        ("/lab?host=localhost&host=db.invalid", False, {"sslmode", "sslrootcert"}),
        ("db.invalid/lab?sslrootcert=own.pem", False, {"sslmode"}),
        ("db.invalid/lab?sslmode=disable", False, set()),
        ("db.invalid/lab", True, set()),
        ("127.0.0.1/lab", False, set()),
        ("/lab?host=/run/postgresql", False, set()),
    ],
)
def test_the_certificate_is_checked_beyond_loopback(url, mesh_tls, added, tmp_path):
    settings = Settings(home=tmp_path, mesh_tls=mesh_tls)
    options = tls_options(sa.make_url(f"postgresql://{url}"), settings)
    assert (set(options), options.get("sslmode", "verify-full")) == (added, "verify-full")


@pytest.mark.parametrize(("name", "fault"), [("key", "not a certificate"), ("absent", "No such")])
def test_an_authority_that_cannot_be_read_is_refused(tmp_path, name, fault):
    trustme.CA().private_key_pem.write_to_path(tmp_path / "key")
    url = "postgresql://127.0.0.1/lab?sslmode=verify-full"
    with pytest.raises(InvalidInput, match=f"SEQBITS_EXTRA_CA: .*{fault}"):
        Database(Settings(home=tmp_path, database_url=url, extra_ca=tmp_path / name))
