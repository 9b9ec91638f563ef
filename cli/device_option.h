// For every command that runs a network. device_open() checks the value.
#pragma once

#define DEVICE_HELP "auto (the default), cpu or cuda[:N]"
