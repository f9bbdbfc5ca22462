"""The first format. Databases are created from `store/tables`, so there is nothing to do here."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    pass
