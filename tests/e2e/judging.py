"""Small policies and tables of verdicts."""


def rule(action, **when):
    return {"action": action, "when": when} if when else {"action": action}


def command_rule(action, *commands, **keys):
    return {"action": action, **({"when": {"command_matches": list(commands)}} if commands else {}), **keys}


def policy_of(*rules, default="allow", tool=None):
    """One policy that holds the rules, in order."""
    match = {"match": {"tool": tool}} if tool else {}
    return {"default_action": default, "policies": [{"name": "only", **match, "rules": list(rules)}]}


def policies_of(*policies, **keys):
    """Each argument is the rule, or the list of rules, of one policy."""
    named = [
        {"name": f"p{number}", "rules": rules if isinstance(rules, list) else [rules]}
        for number, rules in enumerate(policies)
    ]
    return {"default_action": "allow", "policies": named, **keys}


def check(world, policy, **calls_by_decision):
    """Each call gets the decision that it is listed under."""
    world.policy(policy)
    expected = [(call, decision) for decision, calls in calls_by_decision.items() for call in calls]
    answers = world.evaluate([call for call, _ in expected])
    wrong = [(call, wanted, answer) for (call, wanted), answer in zip(expected, answers) if answer["decision"] != wanted]
    assert expected and not wrong, "\n".join(map(str, wrong))
