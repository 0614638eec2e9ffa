"""The people who log in here, as Django ships them."""

from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group, User

from contentbot.admin.site import site

site.register(User, UserAdmin)
site.register(Group, GroupAdmin)
