import pytest
from django.core.exceptions import ValidationError
from jsonschema import Draft202012Validator

from tests.support.tool_servers import EXAMPLE, SECRET, grpc_server, load, tools, use

COMMON = """syntax = "proto3";
package common;
// An amount of money.
message Money { int64 cents = 1; string currency = 2; }
"""
SHOP = """syntax = "proto3";
package shop.v1;
import "types/common.proto";
import "google/api/annotations.proto";
import "google/protobuf/any.proto";
import "google/protobuf/duration.proto";
import "google/protobuf/empty.proto";
import "google/protobuf/field_mask.proto";
import "google/protobuf/struct.proto";
import "google/protobuf/timestamp.proto";
import "google/protobuf/wrappers.proto";

service OrderDesk {
  /**
   * Place an order,
   * for delivery.
   */
  rpc PlaceHTTPOrder(Order) returns (Order) { option (google.api.http) = { post: "/orders" }; }
  rpc Ping(google.protobuf.Empty) returns (google.protobuf.Empty);
  rpc Say(google.protobuf.StringValue) returns (google.protobuf.StringValue);
}
message Order {
  enum Speed {
    STANDARD = 0;
    EXPRESS = 1; // Next day.
  }
  message Line {
    // The product's code.
    string sku = 1;
    uint32 count = 2;
  }
  string customer_name = 1; // Who pays.
  repeated Line lines = 2;
  map<string, common.Money> fees = 3;
  Speed speed = 4;
  oneof contact { string email = 5; string phone = 6; }
  optional string note = 7;
  common.Money limit = 8;
  google.protobuf.Timestamp due = 9;
  google.protobuf.Duration hold = 10;
  google.protobuf.Struct extras = 11;
  google.protobuf.DoubleValue weight = 12;
  optional bytes label = 13;
  repeated Order parts = 14;
  google.protobuf.FieldMask mask = 15;
  google.protobuf.Any gift = 16;
  google.protobuf.Value anything = 17;
}
"""
ORDER = "place_http_order_order_desk"


def echo(request, context):
    yield request


@pytest.fixture
def shop(home, settings):
    settings.SERVICE_SECRET = SECRET
    home.write("tools/shop.proto", SHOP)
    home.write("tools/types/common.proto", COMMON)
    with grpc_server(
        "shop.v1.OrderDesk", dict.fromkeys(["PlaceHTTPOrder", "Ping", "Say"], echo)
    ) as at:
        names = [ORDER, "ping_order_desk", "say_order_desk"]
        home.write("config/tools.yml", "".join(f"{name}: {{address: {at}}}\n" for name in names))
        assert load() == ""
        yield


def test_every_kind_of_field_has_its_schema_and_comment(shop):
    [tool] = tools(ORDER)
    fields = tool.parameters["properties"]

    Draft202012Validator.check_schema(tool.parameters)
    assert tool.description == "Place an order, for delivery."
    assert tool.parameters["required"] == ["customer_name", "speed"]
    assert fields["customer_name"] == {"type": "string", "description": "Who pays."}
    assert fields["lines"]["items"]["properties"] == {
        "sku": {"type": "string", "description": "The product's code."},
        "count": {"type": "integer", "minimum": 0, "description": "count field"},
    }
    assert fields["fees"]["additionalProperties"]["required"] == ["cents", "currency"]
    assert fields["speed"]["enum"] == ["STANDARD", "EXPRESS"]
    assert fields["speed"]["description"] == "EXPRESS: Next day."
    assert fields["phone"]["description"] == "Give at most one of: email, phone."
    assert fields["note"] == {"type": "string", "description": "note field"}
    assert fields["limit"]["description"] == "An amount of money."
    assert fields["due"]["format"] == "date-time"
    assert fields["weight"]["type"] == "number"
    assert "Another Order" in fields["parts"]["items"]["description"]


def test_every_kind_of_field_survives_the_wire(shop):
    order = {
        "customer_name": "Zoë",
        "lines": [{"sku": "A-1", "count": 2}],
        "speed": "EXPRESS",
        "email": "zoe@corp.example",
        "note": "",
        "due": "2030-01-31T09:00:00Z",
        "hold": "1.500s",
        "extras": {"gift": [True, "wrap"]},
        "weight": 1.5,
        "label": "AAE=",
        "mask": "customerName,note",
        "gift": {"@type": "type.googleapis.com/shop.v1.Order.Line", "sku": "B", "count": 1},
        "anything": ["a"],
    }
    fees = {"post": {"cents": 2**60 + 1, "currency": "EUR"}}

    reply = use(ORDER, {**order, "fees": fees})

    # The JSON mapping writes 64-bit integers as text.
    fees["post"]["cents"] = str(2**60 + 1)
    assert reply.data == {**order, "fees": fees, "parts": []}
    assert "Zoë" in reply.text
    assert use("ping_order_desk").data == {}
    assert use("say_order_desk", {"value": "hello"}).data == "hello"


def test_what_the_schema_cannot_say_is_still_refused(shop):
    base = {"customer_name": "Zoë", "speed": "STANDARD"}
    for wrong, cause in [
        ({"email": "a", "phone": "1"}, "contact"),
        ({"parts": [{"colour": "red"}]}, "colour"),
        ({"due": "tomorrow"}, "due"),
        ({"lines": [{"sku": "A", "count": 2**40}]}, "count"),
        ({"speed": "WARP"}, "EXPRESS"),
    ]:
        result = use(ORDER, base | wrong)
        assert result.is_error
        assert result.text.startswith("Invalid arguments") and cause in result.text


def test_proto2_requires_only_what_it_says(home):
    home.write(
        "tools/old.proto",
        'syntax = "proto2"; message Q { required string a = 1; optional int32 b = 2; }\n'
        "service Old { rpc Get(Q) returns (Q); }",
    )
    load()
    assert tools("get_old")[0].parameters["required"] == ["a"]


def test_messages_that_multiply_stay_a_small_schema(home):
    levels = "".join(f"message M{n} {{ M{n + 1} a = 1; M{n + 1} b = 2; }}" for n in range(40))
    home.write(
        "tools/deep.proto",
        f'syntax = "proto3"; {levels} message M40 {{}} service D {{ rpc Get(M0) returns (M0); }}',
    )
    load()
    assert len(str(tools("get_d")[0].parameters)) < 100_000


def test_a_file_saved_on_windows_gives_the_same_tool(home):
    text = (EXAMPLE / "hash.proto").read_text()
    clean = home.write("tools/hash.proto", text)
    load()
    [before] = tools("sha256_hash")
    clean.unlink()
    home.write("tools/-My Hash.PROTO", "\ufeff" + text.replace("\n", "\r\n"))
    load()
    [after] = tools("sha256_hash")
    assert (after.description, after.parameters) == (before.description, before.parameters)


def test_a_file_that_does_not_compile_is_named_with_its_line(home):
    home.write("tools/bad.proto", 'syntax = "proto3";\n\nmessage A { strin a = 1; }')
    with pytest.raises(ValidationError, match=r'tools/bad.proto.*bad.proto:3:.*"strin" is not'):
        load()
