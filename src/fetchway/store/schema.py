"""The tables. MIGRATIONS is append-only: a released entry never changes."""

from collections.abc import Callable, Sequence

from fetchway.store import kept, log_text, old_pages, old_passwords
from fetchway.store.engine import Dialect, Transaction, execute

_TYPES: dict[Dialect, dict[str, str]] = {
    "sqlite": {"id": "INTEGER PRIMARY KEY", "bytes": "BLOB", "clustered": "WITHOUT ROWID"},
    "postgres": {"id": "BIGSERIAL PRIMARY KEY", "bytes": "BYTEA", "clustered": ""},
}

_TABLES = """
CREATE TABLE cache (
    key TEXT PRIMARY KEY, kind TEXT NOT NULL, url TEXT NOT NULL, host TEXT NOT NULL,
    fetched_at DOUBLE PRECISION NOT NULL, revision BIGINT NOT NULL, source TEXT NOT NULL,
    micro_usd BIGINT NOT NULL, status INTEGER NOT NULL, content_type TEXT, etag TEXT, last_modified TEXT,
    title TEXT, tokens_saved BIGINT NOT NULL, private_addresses TEXT NOT NULL, robots_clearance TEXT NOT NULL,
    credentials TEXT NOT NULL, forbids_ai_input INTEGER NOT NULL, size BIGINT NOT NULL DEFAULT 0,
    indexed INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX cache_by_age ON cache (fetched_at);
CREATE INDEX cache_to_index ON cache (fetched_at) WHERE indexed = 0;
CREATE TABLE cache_total (size BIGINT NOT NULL);
INSERT INTO cache_total VALUES (0);
CREATE TABLE bodies (key TEXT PRIMARY KEY REFERENCES cache ON DELETE CASCADE, zstd {bytes} NOT NULL);
CREATE TABLE renditions (
    key TEXT NOT NULL REFERENCES cache ON DELETE CASCADE, variant TEXT NOT NULL,
    title TEXT, author TEXT, published TEXT, content_type TEXT NOT NULL, text {bytes} NOT NULL,
    anchors TEXT NOT NULL, outline TEXT NOT NULL, PRIMARY KEY (key, variant)
);
CREATE TABLE page_words (
    id {id}, key TEXT NOT NULL UNIQUE REFERENCES cache ON DELETE CASCADE, words TEXT NOT NULL
);
CREATE TABLE failures (
    key TEXT PRIMARY KEY, failed_at DOUBLE PRECISION NOT NULL, until DOUBLE PRECISION NOT NULL,
    refusal TEXT NOT NULL
) {clustered};
CREATE TABLE leases (
    key TEXT PRIMARY KEY, holder BIGINT NOT NULL, until DOUBLE PRECISION NOT NULL
) {clustered};
CREATE TABLE hosts (
    host TEXT PRIMARY KEY, next_turn DOUBLE PRECISION NOT NULL, held_until DOUBLE PRECISION NOT NULL
) {clustered};
CREATE TABLE spending (
    owner TEXT NOT NULL, day TEXT NOT NULL, scope TEXT NOT NULL, outbound BIGINT NOT NULL,
    micro_usd BIGINT NOT NULL, tokens BIGINT NOT NULL, changed_at DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (owner, day, scope)
) {clustered};
CREATE VIEW usage AS SELECT day, outbound AS n FROM spending WHERE owner = '' AND scope = 'all';
CREATE TABLE calls (
    id {id}, at TEXT NOT NULL, tool TEXT NOT NULL, url TEXT, query TEXT, domain TEXT, title TEXT, code TEXT,
    reason TEXT, cached INTEGER NOT NULL, outbound INTEGER NOT NULL, source TEXT,
    latency_ms DOUBLE PRECISION NOT NULL, tokens BIGINT NOT NULL, tokens_saved BIGINT NOT NULL,
    cost_usd DOUBLE PRECISION NOT NULL, saved_usd DOUBLE PRECISION NOT NULL, run TEXT, key TEXT,
    fingerprint BIGINT, gateway BIGINT
);
CREATE INDEX calls_by_run ON calls (run, id) WHERE run IS NOT NULL;
CREATE INDEX calls_by_key ON calls (key, id) WHERE key IS NOT NULL;
CREATE INDEX calls_by_domain ON calls (domain, id) WHERE domain IS NOT NULL;
CREATE INDEX calls_by_code ON calls (code, id) WHERE code IS NOT NULL;
CREATE INDEX calls_by_fingerprint ON calls (fingerprint, at) WHERE fingerprint IS NOT NULL;
CREATE TABLE totals (
    owner TEXT NOT NULL, dimension TEXT NOT NULL, day TEXT NOT NULL, name TEXT NOT NULL,
    calls BIGINT NOT NULL, hits BIGINT NOT NULL, refusals BIGINT NOT NULL, outbound BIGINT NOT NULL,
    tokens BIGINT NOT NULL, tokens_saved BIGINT NOT NULL, micro_usd BIGINT NOT NULL,
    saved_micro_usd BIGINT NOT NULL, latency_us BIGINT NOT NULL, PRIMARY KEY (owner, dimension, day, name)
) {clustered};
CREATE INDEX totals_by_rank ON totals (owner, dimension, day, micro_usd, calls);
CREATE TABLE api_keys (
    digest TEXT PRIMARY KEY, name TEXT NOT NULL, admin INTEGER NOT NULL, daily_budget BIGINT,
    daily_usd DOUBLE PRECISION, daily_tokens BIGINT, allow_domains TEXT NOT NULL, block_domains TEXT NOT NULL,
    created_at TEXT NOT NULL, revoked_at TEXT
);
CREATE UNIQUE INDEX api_keys_in_use ON api_keys (name) WHERE revoked_at IS NULL;
CREATE TABLE known_urls (
    owner TEXT NOT NULL, run TEXT NOT NULL, key TEXT NOT NULL, until DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (owner, run, key)
) {clustered};
CREATE INDEX known_urls_by_age ON known_urls (owner, run, until)
"""

_KEPT_TABLES = """
CREATE TABLE kept_bodies (id {bytes} PRIMARY KEY, zstd {bytes} NOT NULL);
CREATE TABLE kept_records (
    id {bytes} PRIMARY KEY, body {bytes} NOT NULL, until DOUBLE PRECISION NOT NULL, size BIGINT NOT NULL,
    marks TEXT NOT NULL, zstd {bytes} NOT NULL
);
CREATE INDEX kept_records_by_age ON kept_records (until);
CREATE INDEX kept_records_by_body ON kept_records (body);
CREATE TABLE kept_total (size BIGINT NOT NULL);
INSERT INTO kept_total VALUES (0)
"""

_LOG_INDEX_TABLES = """
CREATE TABLE log_blocks (number BIGINT PRIMARY KEY, first_at TEXT NOT NULL, last_at TEXT NOT NULL);
CREATE TABLE log_filters (
    shard INTEGER NOT NULL, block BIGINT NOT NULL, bits {bytes} NOT NULL, PRIMARY KEY (shard, block)
) {clustered}
"""

_WORD_INDEX: dict[Dialect, list[str]] = {
    "sqlite": [
        "CREATE VIRTUAL TABLE word_index USING fts5(words, content=page_words, content_rowid=id)",
        """CREATE TRIGGER tokeniser AFTER INSERT ON page_words BEGIN
            INSERT INTO word_index (rowid, words) VALUES (new.id, new.words);
        END""",
        """CREATE TRIGGER unindex_words AFTER DELETE ON page_words BEGIN
            INSERT INTO word_index (word_index, rowid, words) VALUES ('delete', old.id, old.words);
        END""",
    ],
    "postgres": [
        "ALTER TABLE page_words ADD terms tsvector GENERATED ALWAYS AS (to_tsvector('simple', words)) STORED",
        "CREATE INDEX word_index ON page_words USING gin (terms)",
    ],
}


_JOB_TABLES = """
CREATE TABLE jobs (
    id TEXT PRIMARY KEY, owner TEXT NOT NULL, key_digest TEXT NOT NULL, kind TEXT NOT NULL, url TEXT NOT NULL,
    offline INTEGER NOT NULL, plan_digest TEXT NOT NULL, created_at DOUBLE PRECISION NOT NULL,
    changed_at DOUBLE PRECISION NOT NULL, state TEXT NOT NULL, failure TEXT NOT NULL, listed INTEGER NOT NULL,
    pages INTEGER NOT NULL, size BIGINT NOT NULL, holder BIGINT NOT NULL,
    leased_until DOUBLE PRECISION NOT NULL, attempts INTEGER NOT NULL
);
CREATE INDEX jobs_by_owner ON jobs (owner);
CREATE INDEX jobs_to_run ON jobs (created_at) WHERE state = 'running';
CREATE TABLE job_plans (job TEXT PRIMARY KEY REFERENCES jobs ON DELETE CASCADE, plan TEXT NOT NULL);
CREATE TABLE job_results (
    job TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE, number INTEGER NOT NULL, marks TEXT NOT NULL,
    is_page INTEGER NOT NULL, key TEXT NOT NULL, url TEXT NOT NULL, host TEXT NOT NULL, size BIGINT NOT NULL,
    zstd {bytes}, PRIMARY KEY (job, number), UNIQUE (job, marks)
)
"""

_FINDER_TABLES = """
CREATE TABLE finders (
    finder TEXT NOT NULL, key TEXT NOT NULL REFERENCES cache ON DELETE CASCADE, PRIMARY KEY (finder, key)
) {clustered};
CREATE INDEX finders_by_page ON finders (key);
CREATE TABLE run_pages (
    finder TEXT NOT NULL, run TEXT NOT NULL, digest TEXT NOT NULL, url TEXT NOT NULL,
    until DOUBLE PRECISION NOT NULL, PRIMARY KEY (finder, run, digest)
);
CREATE INDEX run_pages_by_age ON run_pages (until)
"""

# A statement, or a change of data that takes more than SQL.
_Step = str | Transaction[None]


def _first_tables(dialect: Dialect) -> list[str]:
    return [*_TABLES.format_map(_TYPES[dialect]).split(";"), *_WORD_INDEX[dialect]]


def _section_index(dialect: Dialect) -> list[str]:
    """Drops the full-text index, and makes an empty one that searches fill."""
    types = _TYPES[dialect]
    return [
        """UPDATE cache SET indexed = 0, size = size - length(words)
        FROM page_words WHERE page_words.key = cache.key""",
        "UPDATE cache_total SET size = (SELECT coalesce(sum(size), 0) FROM cache)",
        "DROP TABLE page_words",
        *(["DROP TABLE word_index"] if dialect == "sqlite" else []),
        f"""CREATE TABLE page_words (
            id {types["id"]}, key TEXT NOT NULL UNIQUE REFERENCES cache ON DELETE CASCADE, words TEXT NOT NULL
        )""",
        *_WORD_INDEX[dialect],
        # Every look-up reads the whole list of pending entries, which by default grows to 4 MB.
        *(["ALTER INDEX word_index SET (gin_pending_list_limit = 128)"] if dialect == "postgres" else []),
        f"""CREATE TABLE page_sections (
            key TEXT PRIMARY KEY REFERENCES cache ON DELETE CASCADE, zstd {types["bytes"]} NOT NULL
        )""",
    ]


def _second_format(dialect: Dialect) -> list[str]:
    return [
        "ALTER TABLE cache ADD max_age DOUBLE PRECISION",
        "ALTER TABLE cache ADD no_store INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE cache ADD opened_by TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE cache ADD robots_tags TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE calls ADD stale INTEGER NOT NULL DEFAULT 0",
        f"ALTER TABLE calls ADD kept {_TYPES[dialect]['bytes']}",
        "ALTER TABLE calls ADD final_url TEXT",
        "ALTER TABLE calls ADD folded TEXT",
        *_LOG_INDEX_TABLES.format_map(_TYPES[dialect]).split(";"),
        *_KEPT_TABLES.format_map(_TYPES[dialect]).split(";"),
        "ALTER TABLE renditions ADD length BIGINT NOT NULL DEFAULT 0",
        "ALTER TABLE renditions ADD omitted BIGINT NOT NULL DEFAULT 0",
        "ALTER TABLE renditions ADD omitted_prose BIGINT NOT NULL DEFAULT 0",
        "ALTER TABLE renditions ADD scans TEXT NOT NULL DEFAULT ''",
        """CREATE TABLE scanned_pages (
            key TEXT NOT NULL REFERENCES cache ON DELETE CASCADE, languages TEXT NOT NULL,
            number INTEGER NOT NULL, text TEXT NOT NULL, fault TEXT NOT NULL,
            PRIMARY KEY (key, languages, number)
        )""",
        f"""CREATE TABLE text_chunks (
            key TEXT NOT NULL REFERENCES cache ON DELETE CASCADE, variant TEXT NOT NULL,
            number INTEGER NOT NULL, text {_TYPES[dialect]["bytes"]} NOT NULL,
            PRIMARY KEY (key, variant, number)
        )""",
        *_JOB_TABLES.format_map(_TYPES[dialect]).split(";"),
        *_section_index(dialect),
        f"""CREATE TABLE actions (
            id {_TYPES[dialect]["id"]}, at TEXT NOT NULL, key TEXT NOT NULL, action TEXT NOT NULL,
            subject TEXT NOT NULL, detail TEXT NOT NULL
        )""",
    ]


def _third_format(dialect: Dialect) -> list[_Step]:
    return [
        # Words are cut in another way.
        """UPDATE cache SET size = size - length(zstd) FROM page_sections
        WHERE page_sections.key = cache.key""",
        "DROP TABLE page_sections",
        *_section_index(dialect),
        "UPDATE cache SET indexed = 0 WHERE kind IN ('page', 'news', 'docs') AND indexed = 1",
        old_pages.remove_partial_pages(),
        old_pages.set_aside_unproven_pages(),
        old_pages.cut_texts_into_chunks(),
        old_pages.expire_negotiated_markdown(),
        "UPDATE cache_total SET size = (SELECT coalesce(sum(size), 0) FROM cache)",
        old_passwords.remove_from_log(),
        old_passwords.remove_kept_answers(),
        kept.recount(),
        "DROP TABLE log_filters",
        "DROP TABLE log_blocks",
        log_text.fold_old_rows(),
        *(f"ALTER TABLE calls ADD {column} TEXT" for column in ("route", "exchange", "charges")),
        "CREATE INDEX calls_by_hour ON calls (substr(at, 1, 13), id)",
        "CREATE INDEX cache_by_host ON cache (host, fetched_at, indexed)",
        "ALTER TABLE cache ADD made_from TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE api_keys ADD sites TEXT NOT NULL DEFAULT ''",
        "UPDATE api_keys SET sites = '*'",
        "ALTER TABLE actions ADD via TEXT NOT NULL DEFAULT 'dashboard'",
        "CREATE TABLE sent_forms (id TEXT PRIMARY KEY, until DOUBLE PRECISION NOT NULL, reply TEXT NOT NULL)",
        "ALTER TABLE cache ADD redirected_from TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE cache ADD catch_all TEXT NOT NULL DEFAULT ''",
        # Earlier texts have an earlier version of extraction in their names, so none is served without one.
        "ALTER TABLE renditions ADD digest TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE api_keys ADD monthly_usd DOUBLE PRECISION",
        """CREATE TABLE alerts (
            id TEXT PRIMARY KEY, body TEXT NOT NULL, made_at DOUBLE PRECISION NOT NULL,
            attempts INTEGER NOT NULL, receiver TEXT NOT NULL, percent INTEGER NOT NULL,
            due_at DOUBLE PRECISION
        )""",
        *_FINDER_TABLES.format_map(_TYPES[dialect]).split(";"),
    ]


MIGRATIONS: list[Callable[[Dialect], Sequence[_Step]]] = [_first_tables, _second_format, _third_format]

_HAS_VERSION: dict[Dialect, str] = {
    "sqlite": "SELECT 1 FROM sqlite_master WHERE name = 'schema_version'",
    "postgres": "SELECT 1 FROM pg_tables WHERE tablename = 'schema_version' AND schemaname = current_schema",
}
_MIGRATION_LOCK = int.from_bytes(b"fetchway")


class NewerSchema(Exception):
    pass


def is_current(dialect: Dialect) -> Transaction[bool]:
    return (yield from format_of(dialect)) == len(MIGRATIONS)


def migrate(dialect: Dialect) -> Transaction[None]:
    """Gateways that start together take turns here: SQLite's write lock does for one what this lock does."""
    if dialect == "postgres":
        yield from execute("SELECT pg_advisory_xact_lock($1)", _MIGRATION_LOCK)
    version = yield from format_of(dialect)
    if version == 0:
        yield from execute("CREATE TABLE schema_version (version INTEGER NOT NULL)")
        yield from execute("INSERT INTO schema_version VALUES (0)")
    for migration in MIGRATIONS[version:]:
        for step in migration(dialect):
            yield from execute(step) if isinstance(step, str) else step
    yield from execute("UPDATE schema_version SET version = $1", len(MIGRATIONS))


def format_of(dialect: Dialect) -> Transaction[int]:
    """0 for a database that is no store yet."""
    if not (yield from execute(_HAS_VERSION[dialect])):
        return 0
    version: int = (yield from execute("SELECT max(version) FROM schema_version"))[0][0] or 0
    if version > len(MIGRATIONS):
        raise NewerSchema(
            f"its schema version {version} is newer than this fetchway's {len(MIGRATIONS)}, "
            "so upgrade fetchway"
        )
    return version
