import pytest
import yaml
from conftest import CHECKOUT


@pytest.mark.parametrize("name", sorted(path.stem for path in (CHECKOUT / "policies").glob("*.yml")))
def test_a_builtin_policy_passes_its_own_tests(world, source, name):
    policy = yaml.safe_load((source / f"policies/{name}.yml").read_text())
    if "tests" in policy:
        world.polc(f"builtin:{name}", "--test", status=0)
    else:
        assert "policies" not in policy, "it has rules, but no tests"
        world.polc(f"builtin:{name}", "-o", "policy.bin", status=0)
