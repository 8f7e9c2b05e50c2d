"""Print the `take_message` tool for a line's agent."""

import json
import textwrap

from watchdog.cli.output import JsonFlag, print_json
from watchdog.cli.setup import DEFAULT_CONFIG, ConfigOption, LineArgument, line_named, settings_from
from watchdog.core.errors import UserError


def tool(line: LineArgument, config: ConfigOption = DEFAULT_CONFIG, as_json: JsonFlag = False) -> None:
    """Print the take_message tool and the failure rule, to paste into the agent."""
    settings = settings_from(config)
    from watchdog.config.settings import PlatformAccount
    from watchdog.intake.messages import FAILURE_RULE, PATH
    from watchdog.vendors.message_tool import MESSAGE_TOOLS

    name = line_named(settings, line).agent.account or ""
    if not (isinstance(account := settings.accounts.get(name), PlatformAccount) and settings.public_url):
        raise UserError(f"{line} cannot take messages.", fix="It needs an agent.account, and a public_url.")
    format_ = MESSAGE_TOOLS[account.provider]
    if format_.secret_hint and not account.webhook_secret:
        raise UserError(
            f"Account {name} has no webhook_secret.", fix="Add one: the tool's requests carry it."
        )
    definition = format_.definition(f"{settings.public_url}{PATH.format(account=name)}?line={line}")
    if as_json:
        print_json({"tool": definition, "failure_rule": FAILURE_RULE})
        return
    print(
        f"Add this tool to the agent. {format_.secret_hint}".strip(),
        json.dumps(definition, indent=2),
        sep="\n\n",
    )
    print("\nAdd this rule to its prompt.\n", textwrap.fill(FAILURE_RULE, 100), sep="\n")
