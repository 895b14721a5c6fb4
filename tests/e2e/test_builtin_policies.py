import pytest
import yaml
from conftest import CHECKOUT

POLICIES = CHECKOUT / "policies"
NAMES = sorted(str(path.relative_to(POLICIES).with_suffix("")) for path in POLICIES.rglob("*.yml"))


@pytest.mark.parametrize("name", NAMES)
def test_a_builtin_policy_passes_its_own_tests_with_no_warning(world, name):
    assert yaml.safe_load((POLICIES / f"{name}.yml").read_text()).get("tests"), "it has no tests"
    assert world.polc(f"builtin:{name}", "--test", status=0).stderr == ""
