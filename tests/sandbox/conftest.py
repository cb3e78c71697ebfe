from tests.support.sandbox_fixtures import bridge, broken_sandbox, no_namespace, sh, visit  # noqa: F401
