from tests.engine.interleaving import a, b, client, pause_at_every_tick  # noqa: F401
