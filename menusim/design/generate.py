"""From a spec of either kind to its design."""

from menusim.core.running import Run
from menusim.design.designs import Design
from menusim.design.feasibility import check_plan
from menusim.design.menus.plan import MenuPlan, check_menu_plan, make_menu_plan
from menusim.design.menus.prices import design_prices
from menusim.design.plan import Plan, make_plan
from menusim.design.profiles import design_profiles
from menusim.design.spec import DesignSpec, MenuSpec


def checked_plan(spec: DesignSpec) -> Plan | MenuPlan:
    """Refuses at once what no design can satisfy."""
    if isinstance(spec, MenuSpec):
        check_menu_plan(menu_plan := make_menu_plan(spec))
        return menu_plan
    check_plan(plan := make_plan(spec))
    return plan


def generate(spec: DesignSpec, run: Run | None = None) -> Design:
    plan, run = checked_plan(spec), run or Run()
    return design_prices(plan, run) if isinstance(plan, MenuPlan) else design_profiles(plan, run)
