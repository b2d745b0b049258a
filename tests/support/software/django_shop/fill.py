"""Fill the shop with what the JSON on standard input holds, and give the administrator things to lose."""

import json
import shutil
import sys

from django.contrib.auth.models import User
from django.core.management import call_command
from oscar.apps.address.models import Country, UserAddress
from oscar.apps.basket.models import Basket
from oscar.apps.catalogue.categories import create_from_breadcrumbs
from oscar.apps.catalogue.models import Product, ProductClass
from oscar.apps.communication.models import Notification
from oscar.apps.customer.models import ProductAlert
from oscar.apps.partner.models import Partner
from oscar.apps.partner.strategy import Default
from oscar.test.factories import create_order

plan = json.load(sys.stdin)
shutil.copytree("uploads", "media")
admin, customer = User.objects.get(), User.objects.create(username="warden", email="w@example.invalid")
nursery = Partner.objects.create(name="Nursery")
categories = {name: create_from_breadcrumbs(name) for name in plan["categories"]}

for entry in plan["products"]:
    kind = ProductClass.objects.get_or_create(name=entry["kind"])[0]
    product = Product.objects.create(
        product_class=kind, title=entry["title"], slug=entry["slug"], description=entry["text"]
    )
    product.categories.add(categories[entry["category"]])
    product.images.create(original=entry["image"])
    product.stockrecords.create(
        partner=nursery, partner_sku=entry["slug"], price=5 + product.pk, num_in_stock=entry["stock"]
    )
    if text := entry.get("review"):
        review = product.reviews.create(user=customer, title="It grows", body=text, score=1 + product.pk % 5)
        review.status = review.APPROVED
        review.save()


def basket_with(product):
    basket = Basket.objects.create(owner=admin)
    basket.strategy = Default()
    basket.add_product(product)
    return basket


bought, chosen, wished = Product.objects.filter(stockrecords__num_in_stock__gt=0)[:3]
create_order(basket=basket_with(bought), user=admin)
basket_with(chosen)
admin.wishlists.create().add(wished)
ProductAlert.objects.create(user=admin, product=Product.objects.filter(stockrecords__num_in_stock=0)[0])
Notification.objects.create(recipient=admin, subject="Your order is packed", body="It leaves tomorrow.")
country = Country.objects.create(iso_3166_1_a2="IE", printable_name="Ireland", is_shipping_country=True)
for gate in ("North gate", "South gate"):
    UserAddress.objects.create(user=admin, last_name="Warden", line1=gate, country=country)
call_command("rebuild_index", interactive=False)
