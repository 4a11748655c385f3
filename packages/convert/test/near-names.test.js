import { expect, test } from "vitest";
import { isNearName } from "../src/checks/near-names.ts";

const pairs = (text) =>
  text
    .trim()
    .split(/\s+/)
    .map((pair) => pair.split(">"));

test.for(
  pairs(`discount>Discount discount>DISCOUNT discount>discount_amount discount>discountAmount discount>total_discount
    discount>discounts discount>discount_v2 discount_amount>discount discount_amount>discount-amount zip_code>zipcode
    customer_id>customerID color>colour address>adress received>recieved category>categories größe>Größe id>ID`),
)("%s may have become %s", ([expected, found]) => expect(isNearName(expected, found)).toBe(true));

test.for(
  pairs(`discount>count discount>account discount>has_discount discount_amount>amount discount_amount>tax_amount
    address2>address1 address2>address email>email2 min_price>max_price created_at>created_by cancelled_at>cancelled
    name>file_name id>user_id tax>taxi state>stage lat>lon amount>mount note>notebook _>- 名前>住所`),
)("%s has not become %s", ([expected, found]) => expect(isNearName(expected, found)).toBe(false));
