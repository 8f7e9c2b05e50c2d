"""Write the conditions of an n8n If or Switch as one line, such as `{{ $runIndex }} lt 3`."""

from watchdog.vendors.cursor import Cursor

# Early versions group comparisons by type, and exports leave out these operations and right sides.
OLD_DEFAULTS = {
    "boolean": ("equal", "false"),
    "dateTime": ("after", ""),
    "number": ("smaller", "0"),
    "string": ("equal", ""),
}


def describe(owner: Cursor) -> str:
    conditions = owner["conditions"]
    parts = [_comparison(each) for each in conditions.each("conditions")]
    parts += [_old_comparison(each, each, kind) for kind in OLD_DEFAULTS for each in conditions.each(kind)]
    needs_one = conditions.whole("combinator") == "or" or owner.whole("combineOperation") == "any"
    return (" or " if needs_one else " and ").join(parts)


def describe_rule(switch: Cursor, rule: Cursor) -> str:
    return describe(rule) or _old_comparison(switch, rule, switch.whole("dataType") or "number")


def operand(side: Cursor) -> str:
    if isinstance(side.value, str):
        return side.value.removeprefix("=").strip()
    return str(side.value).lower() if isinstance(side.value, int | float) else ""


def _comparison(condition: Cursor) -> str:
    operator = condition["operator"]
    operation = operator.whole("operation") or condition.whole("operator", "operation") or "equals"
    # The editor keeps the right side after a change to an operator that has none.
    right = "" if operator.flag("singleValue") else operand(condition["rightValue"])
    return f"{operand(condition['leftValue'])} {operation} {right}".strip()


def _old_comparison(subject: Cursor, test: Cursor, kind: str) -> str:
    if not (left := operand(subject["value1"])):
        return ""
    default_operation, default_right = OLD_DEFAULTS.get(kind, OLD_DEFAULTS["string"])
    operation = test.whole("operation") or default_operation
    right = "" if operation.endswith("Empty") else operand(test["value2"]) or default_right
    return f"{left} {operation} {right}".strip()
