tercet_test(protocols
  SOURCES arithmetic_test.cc frozen_view.cc functions_test.cc mailbox_test.cc
          owners_totals_test.cc privacy_test.cc scheduler_test.cc sign_test.cc sort_test.cc
  LINKS test_support)
