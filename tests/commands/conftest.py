from tests.support.sandbox_fixtures import bridge, broken_sandbox, visit  # noqa: F401
