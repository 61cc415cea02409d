"""What every verb is made of. Nothing heavy is imported here, so that `--help` stays quick."""

VERSION = "0.1.0"
