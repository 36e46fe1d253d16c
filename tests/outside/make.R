# Prints as JSON what pROC, survey and survival make of study.csv. make.py runs it.
suppressMessages({library(pROC); library(survey); library(survival)})
study <- read.csv("study.csv")

json <- function(x) {
  if (!is.null(names(x))) return(paste0("{", paste0('"', names(x), '": ', sapply(x, json), collapse = ", "), "}"))
  if (is.list(x) || length(x) > 1) return(paste0("[", paste(sapply(x, json), collapse = ", "), "]"))
  if (is.character(x)) paste0('"', x, '"') else format(x, digits = 15)
}
plain <- function(x) unname(as.numeric(x))
curve <- function(rows, score) roc(rows$y, rows[[score]], direction = "<", levels = 0:1)
area <- function(r) list(auc = plain(auc(r)), auc_se = sqrt(plain(var(r))), auc_ci = plain(ci.auc(r))[-2])
paired <- function(pair) {
  test <- roc.test(curve(study, pair[1]), curve(study, pair[2]))
  list(z = plain(test$statistic), p = test$p.value, difference_ci = plain(test$conf.int))
}
groups <- lapply(split(study, study$group), curve, "a")
partial <- function(...) plain(auc(curve(study, "b"), partial.auc = c(1, 0.8), ...))

by_design <- function(design) {
  design <- update(design, called = as.numeric(a >= 0.3), x = qlogis(a))
  named <- function(name, fit, at = 1) setNames(list(plain(coef(fit))[at], plain(SE(fit))[at]), paste0(name, c("", "_se")))
  glm_of <- function(formula) svyglm(formula, design, family = quasibinomial(), epsilon = 1e-13)
  within <- svyby(~called, ~group, subset(design, y == 1), svymean, covmat = TRUE)
  gap <- svycontrast(within, c(1, -1, 0))
  list(
    scores = c(
      named("sensitivity", svyratio(~I(called * y), ~y, design)),
      named("ppv", svyratio(~I(called * y), ~called, design)),
      named("f1", svyratio(~I(2 * called * y), ~I(called + y), design)),
      named("net_benefit", svymean(~I(called * (y - (1 - y) * 3 / 7)), design)),
      named("brier", svymean(~I((y - a)^2), design)),
      named("observed_expected", svyratio(~y, ~a, design)),
      named("intercept", glm_of(y ~ offset(x))),
      named("slope", glm_of(y ~ x), 2)
    ),
    between_scores = named("difference", svymean(~I((y - a)^2 - (y - b)^2), design)),
    between_groups = named("difference", gap)
  )
}

incidence <- summary(survfit(Surv(time, factor(status, c("none", "event", "other"))) ~ 1, study), times = 6)
cat(json(list(
  r = paste(c("pROC", "survey", "survival"), sapply(c("pROC", "survey", "survival"), function(p) as.character(packageVersion(p)))),
  scores = sapply(c("a", "b", "c"), function(score) area(curve(study, score)), simplify = FALSE),
  paired = combn(c("a", "b", "c"), 2, paired, simplify = FALSE),
  groups = lapply(groups, area),
  unpaired_z = plain(roc.test(groups$p, groups$q, paired = FALSE)$statistic),
  partial = list(
    specificity = list(partial_auc = partial(), partial_auc_standardized = partial(partial.auc.correct = TRUE)),
    sensitivity = list(partial_auc = partial(partial.auc.focus = "sensitivity"))
  ),
  designs = list(
    weight = by_design(svydesign(~1, weights = ~weight, data = study)),
    cluster = by_design(svydesign(~cluster, weights = ~1, data = study)),
    "weight strata" = by_design(svydesign(~1, strata = ~stratum, weights = ~weight, data = study)),
    "weight cluster strata" = by_design(svydesign(~cluster, strata = ~stratum, weights = ~weight, data = study))
  ),
  incidence = list(value = incidence$pstate[2], se = incidence$std.err[2], at_risk = incidence$n.risk[1])
)))
