# Run `Rscript make.R` in this folder. The patients are simulated.
library(survival)
patients <- read.delim("../reference/maps/survival.tsv")
full <- coxph(Surv(time, event) ~ group + age + strata(study), patients)
age_only <- coxph(Surv(time, event) ~ age + strata(study), patients)
whole <- summary(full)
added <- unlist(anova(age_only, full)[2, 2:4])
tests <- rbind(cox.zph(full)$table, whole$logtest, c(full$wald.test, whole$waldtest[2:3]), whole$sctest, added)
rownames(tests) <- c("drift group", "drift age", "drift all", "likelihood ratio", "Wald", "score", "added")
means <- summary(survfit(Surv(time, event) ~ group, patients), rmean = 24)$table

store <- function(x, name) write.table(signif(x, 12), name, sep = "\t", quote = FALSE, col.names = NA)
store(tests, "tests.tsv")
store(means[, c("rmean", "se(rmean)")], "restricted_means.tsv")
writeLines(c(R.version.string, paste("survival", packageVersion("survival"))), "version.txt")
