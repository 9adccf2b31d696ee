import pytest

from tests.client.conftest import foreign  # noqa: F401

SHOP = """<form toolname=order tooldescription="Order the basket."><input name=note><button>Order</button></form>
<script>
    const basket = (window.basket = []);
    const readOnly = {annotations: {readOnlyHint: true}};
    const inputSchema = {type: "object", properties: {item: {type: "string"}, count: {type: "integer"}}};
    tool("basket.list", () => ({items: basket}), readOnly);
    tool("add", ({item, count}) => {
        basket.push(item);
        tool("clear", () => { basket.length = 0; });
        return {size: basket.length, count};
    }, {inputSchema});
    tool("broken", () => { throw new Error("Out of stock \\x1b[2J"); }, readOnly);
    tool("quiet", () => ({success: false}), readOnly);
    document.forms[0].onsubmit = (event) => {
        event.preventDefault();
        window.ordered = true;
        event.respondWith(Promise.resolve("Ordered"));
    };
</script>"""


@pytest.fixture
def shop(foreign):  # noqa: F811
    return foreign(SHOP)
