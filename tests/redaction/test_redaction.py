import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheap_labor.diff.mask import mask_diff
from cheap_labor.diff.parse import parse
from cheap_labor.redaction.mask import MASK, redact

BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
PEM = f"-----BEGIN RSA PRIVATE KEY-----\n{BODY}\nabc12==\n-----END RSA PRIVATE KEY-----\n"


def redact_diff(text):
    return mask_diff(parse(text)).render()


@pytest.mark.parametrize(
    ("path", "template", "secret"),
    [
        (None, "PASSWORD={}", "hunter"),
        (None, "export DB_PASSWORD={}", "hunter2"),
        (None, "export DB_PASSWORD='{}'", "two words"),
        (None, "running with PGPASSWORD={} psql", "hunter2"),
        (None, "DB_PASSWORD_REPLICA={}", "a(b"),
        (None, "AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG"),
        ("a.yml", "db:\n  password: {}\n  host: x", "correct horse battery"),
        ("a.yml", "password: {} # rotate", "hunter2"),
        ("a.yml", "secret: |\n  {}\nnext: 1", "line one"),
        ("a.json", '{{"apiKey": "{}", "name": "x"}}', "abcd1234"),
        ("a.json", '"{{\\"password\\": \\"{}\\"}}"', "hunter2"),
        ("a.py", 'password: str = "{}"', "hunter2"),
        ("a.py", 'connect(user="me", password="{}")', "hunter2"),
        ("a.py", 'os.environ["API_TOKEN"] = "{}"', "abc"),
        ("a.py", 'run("PASSWORD={} make")', "hunter"),
        ("a.py", "# password: {}", "hunter2"),
        ("a.go", 'password := "{}"', "hunter2"),
        ("a.py", 'SECRET_KEY = (\n    "{}"\n)', "hunter2"),
        ("a.php", "define('DB_PASSWORD', '{}');", "hunter2"),
        ("a.yml", "- name: DB_PASSWORD\n  value: {}", "hunter2"),
        ("a.yml", "password: {}", "abc(123)"),
        ("a.yml", "password: {}", "open sesame!"),
        ("a.yml", "password: {}", "password"),
        (None, "PASSWORD={}", "$ecret1"),
        (None, "  1\t-----BEGIN PRIVATE KEY-----\n  2\t{}", BODY),
        (".env", "REDIS_PW={}", "correcthorse"),
        (".env", "PIN={}\nAPI_URL=http://localhost:3000/api/v1", "483920"),
        ("a.js", 'const secret = process.env.JWT_SECRET || "{}"', "Sup3r"),
        ("a.py", 'api_key: str | None = "{}"', "hunter22"),
        ("a.py", 'password: SecretStr = SecretStr("{}")', "hunter2"),
        ("a.go", 'var password string = "{}"', "hunter2"),
        ("a.py", 'SENDGRID_KEY = "{}"', "9f8e7d6c5b4a39281706"),
        (None, "postgres://app:{}@db/x", "ab/cd+ef12"),
        (None, "amqp://a:{}@h", "$uper1"),
        (None, "root:{}@tcp(localhost:3306)/db", "pw"),
        ("a.yml", "password:\n  {}\nhost: x", "hunter2"),
        ("Dockerfile", "ENV DB_PASSWORD {}", "hunter2"),
        ("build.gradle", 'storePassword "{}"', "hunter2"),
        ("a.sql", "CREATE USER a IDENTIFIED BY '{}';", "hunter2"),
        ("a.xml", '<property name="password" value="{}"/>', "hunter2"),
        (None, "curl -u admin:{} localhost", "hunter2"),
        (None, "mysql -u root -p{} db", "hunter2"),
        ("a.xml", "<password>{}</password>", "hunter2"),
        (None, "postgres://app:{}@db.example/x", "p@ss"),
        (None, "redis://:{}@localhost", "hunter2"),
        (None, "curl -H 'Authorization: Bearer {}'", "abcdef"),
        (None, "mysql --password {} db", "hunter2"),
        (None, "see {} here", "ghp_" + "a1B2" * 9),
        (None, "see {} here", "sk-proj-" + "a1B2" * 9),
        (None, "see {} here", "AKIA" + "A1B2" * 4),
        (None, "see {} here", "xoxb-" + "1234-" * 4 + "a"),
        (None, "see {} here", "eyJhbGciOiJIUzI1NiJ9" + ".eyJzdWIiOiIxIn0.c2lnbmF0dXJl"),
        (".env", "DEBUG=true\nSIGNING_SALT={}\nHOST=localhost\n", "x9f3k2"),
        (".pgpass", "{}", "db:5432:app:me:hunter2"),
    ],
)
def test_only_the_value_is_masked(path, template, secret):
    assert redact(template.format(secret), path) == template.format(MASK)


@pytest.mark.parametrize("path", [None, "a.py"])
@pytest.mark.parametrize(
    "line",
    [
        "MY_TOKEN = get_token()",
        '"jsonwebtoken": "^9.0.2",',
        "PASSWORD=$DB_PASSWORD",
        "token: ${{ secrets.TOKEN }}",
        "password = os.environ['PASSWORD']",
        "def login(user: str, password: str) -> None:",
        "login(password=password)",
        'answer = input("password: ")',
        "if password == other:",
        "max_tokens = 4096",
        "<label>Password:</label>",
        "Never pass :data:`x` here",
        "data = {'password': password}",
        'credentials: "same-origin",',
        'type = show ? "password" : "text"',
        'SET_TOKEN = "SET_TOKEN"',
        'RESET_PASSWORD = "/auth/reset-password"',
        "password: String!",
        '"token": "WITHSCORES",',
        '"forgotPassword": "Forgot your password?"',
        'CACHE_KEY = "user-profile-settings"',
        ".sk-folding-cube-item-delay-2 {",
        'print("Enter password " + name + "")',
        "PASSWORD_FILE=/run/secrets/db",
        "sorted(rows, key=len)",
        "a task-runner-with-a-very-long-name-2",
        "https://example.com:8080/a@b",
        'if text.startswith("-----BEGIN PRIVATE KEY-----"):\n    strip(text, "-----END PRIVATE KEY-----")',
    ],
)
def test_ordinary_text_stays_readable(line, path):
    assert redact(line, path) == line


@pytest.mark.parametrize("text", [PEM, PEM.replace("\n", "\r\n"), PEM.replace("\n", "\\n"), PEM[:100]])
def test_private_keys_lose_their_body_and_keep_their_lines(text):
    masked = redact(text)
    assert BODY[:8] not in masked
    assert "abc12" not in masked
    assert masked.count("\n") == text.count("\n")
    assert masked.startswith("-----BEGIN RSA PRIVATE KEY-----")


def test_a_diff_is_masked_as_the_file_that_it_changes():
    diff = (
        "diff --git a/.env b/.env\n--- a/.env\n+++ b/.env\n@@ -4,2 +4,2 @@ SEED=zz99zz\n"
        "-SALT=x9f3k2\n+SALT=y8e2j1\n DEBUG=true\n"
        f"diff --git a/k.txt b/k.txt\n--- a/k.txt\n+++ b/k.txt\n@@ -9 +9 @@\n-{BODY}\n+{BODY[::-1]}\n"
    )
    expected = diff
    for secret in ("zz99zz", "x9f3k2", "y8e2j1", BODY, BODY[::-1]):
        expected = expected.replace(secret, MASK)
    assert redact_diff(diff) == expected


PIECES = [
    "password",
    "TOKEN",
    "=",
    ": ",
    '"',
    "'''",
    "\n",
    "\r\n",
    " ",
    "x1",
    "İ",
    "|",
    "\\",
    "://",
    "@",
    PEM,
]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from([None, "a.py", ".env"]))
def test_masking_never_moves_a_line(text, path):
    assert redact(text, path).count("\n") == text.count("\n")
    diff = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n+" + text.replace("\n", "\n+")
    assert redact_diff(diff).count("\n") == diff.count("\n")
