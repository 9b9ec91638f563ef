export LSAN_OPTIONS := suppressions=$(abspath tests/leaks.supp):print_suppressions=0
