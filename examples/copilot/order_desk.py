"""A resource, which the copilot opens and closes, and a plugin that uses it."""

import sqlite3
from collections.abc import Callable
from typing import Any


class OrderBook:
    def initialize(self) -> None:
        # Tools run on several threads.
        self.database = sqlite3.connect(":memory:", check_same_thread=False)
        self.database.execute("CREATE TABLE orders (id TEXT, status TEXT)")
        orders = [("A-1001", "shipped"), ("A-1002", "waiting for parts")]
        self.database.executemany("INSERT INTO orders VALUES (?, ?)", orders)

    def finalize(self) -> None:
        self.database.close()


class Orders:
    # The copilot sets this before it asks for the tools.
    context: Any

    def tools(self) -> list[Callable[..., Any]]:
        return [self.lookup_order]

    def lookup_order(self, order_id: str) -> str:
        """Gives the status of an order, such as A-1001."""
        database = self.context.resources["orders"].database
        found = database.execute("SELECT status FROM orders WHERE id = ?", [order_id]).fetchone()
        return f"Order {order_id} is {found[0]}." if found else f"There is no order {order_id}."
