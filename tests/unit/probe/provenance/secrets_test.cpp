#include "probe/provenance/secrets.h"

#include <gmock/gmock.h>

namespace muster {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(Keys, AreHiddenByTheirNameOrTheirForm) {
  for (const char* text :
       {"+OPENAI_API_KEY=madeup0123456789",
        "+export DB_PASSWORD=madeupword",
        "+api_key = \"madeup0123\"",
        "+  password: madeupword",
        "+{\"token\": \"madeup0123\"}",
        "+os.environ[\"WANDB_API_KEY\"] = 'madeup0123'",
        "+wandb.login(key=\"madeup0123456789abc\")",
        "+login('hf_madeup0123456789abcdef')",
        "+url = 'https://me:madeup@example.org'",
        "+AWS_SECRET_ACCESS_KEY = 'madeup/0123456789abc'",
        "+train --api-key madeup0123",
        "+environ.setdefault('WANDB_API_KEY', 'madeup0123456789abcdef')",
        "+wandb login madeup0123456789abcdef",
        "+API_KEY = (\n+  'madeup0123456789abcdef'",
        "+AWS_SECRET_ACCESS_KEY = '/madeup/K7MDENG/bPxRfiCYzzzzzzKEYzzzzzz'",
        "+url = 'https://hooks.slack.com/services/T0/B0/madeupXXXXXXXXXXXXXXXXXX'",
        "+SECRET=/madeup0123456789abcdef/x",
        "+post('https://hooks.example.org/T0/madeup0123456789abcdef')",
        R"(+environ[\"API_KEY\"] = \"madeup0123456789abcdef\")",
        "+-----BEGIN RSA PRIVATE KEY-----\n+madeup\n+-----END RSA PRIVATE KEY-----"}) {
    EXPECT_THAT(text_without_keys(text), Not(HasSubstr("madeup"))) << text;
  }
}

TEST(Keys, OrdinaryCodeStaysAsItIs) {
  for (const char* text :
       {"token = tokens[i]", "token = next_token", "pad_token = \"endoftext\"", "key = 'accuracy'",
        "password = getpass()", "api_key = os.environ['KEY']", "HF_TOKEN=$HF_TOKEN",
        "sorted(rows, key=itemgetter)", "token: \"{{token}}\"", "def f(token: Optional[str]):",
        "if token == 'something':", "hf_hub_download_with_retries(name)",
        "def f(token: Tensor):", "token = self.vocab2.pad", "time_per_token=0.012345",
        "tokenizer = load('models/bert_base_uncased_v2_2024')"}) {
    EXPECT_EQ(text_without_keys(text), text);
  }
}

}  // namespace
}  // namespace muster
