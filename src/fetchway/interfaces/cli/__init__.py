"""The `fetchway` command. Nothing is imported up here, so that Ctrl-C is quiet from the start."""

INTERRUPTED = 130


def main(arguments: list[str] | None = None) -> int:
    try:
        from fetchway.interfaces.cli.interrupts import exit_on_interrupt

        exit_on_interrupt()
        from fetchway.interfaces.cli.dispatch import dispatch

        return dispatch(arguments)
    except KeyboardInterrupt:
        return INTERRUPTED
