from engine_fixtures import eventually, send_helpers_by_value, start  # noqa: F401
